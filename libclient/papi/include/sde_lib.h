/* PAPI's software-defined events. A library's counter is the event "sde:::LIBRARY::NAME". */
#ifndef PCCLIENT_SDE_LIB_H
#define PCCLIENT_SDE_LIB_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define PAPI_SDE_VERSION_NUMBER(major, minor) ((major) << 16 | (minor))
#define PAPI_SDE_VERSION PAPI_SDE_VERSION_NUMBER(1, 0)

/* A mode is one of the first pair and one of the second. */
#define PAPI_SDE_RO 0
#define PAPI_SDE_RW 1
#define PAPI_SDE_DELTA 0
#define PAPI_SDE_INSTANT 16

#define PAPI_SDE_long_long 0
#define PAPI_SDE_int 1
#define PAPI_SDE_double 2
#define PAPI_SDE_float 3

#define PAPI_SDE_SUM 0
#define PAPI_SDE_MAX 1
#define PAPI_SDE_MIN 2

#define SDE_OK 0
#define SDE_EINVAL (-1)
#define SDE_ENOMEM (-2)
#define SDE_ECMP (-4)
#define SDE_ENOEVNT (-7)

/* A counter of these types is read as the bits of its value. */
#define GET_DOUBLE_SDE(value) (*(double *)&(value))
#define GET_FLOAT_SDE(value) (*(float *)&(value))
#define GET_SDE_RECORDER_ADDRESS(value, type) ((type *)(value))

#define papi_sde_register_fp_counter papi_sde_register_counter_cb
#define papi_sde_destroy_counter papi_sde_unregister_counter
#define papi_sde_destroy_counting_set papi_sde_unregister_counter

/* For a library's own messages. They are on if PAPI_VERBOSE, or PAPI_DEBUG, is set. */
extern int _sde_be_verbose, _sde_debug;
#define SDEDBG(...) ((void)(_sde_debug && fprintf(stderr, __VA_ARGS__)))
#define SDE_ERROR(...) \
	((void)(_sde_be_verbose && fprintf(stderr, __VA_ARGS__) >= 0 && fputc('\n', stderr)))

typedef void *papi_handle_t;
typedef long long (*papi_sde_fptr_t)(void *data);
typedef int (*papi_sde_cmpr_fptr_t)(void *data);

papi_handle_t papi_sde_init(const char *library);
int papi_sde_shutdown(papi_handle_t library);

int papi_sde_register_counter(papi_handle_t library, const char *name, int mode, int type,
                              void *variable);
int papi_sde_register_counter_cb(papi_handle_t library, const char *name, int mode, int type,
                                 papi_sde_fptr_t callback, void *data);
int papi_sde_create_counter(papi_handle_t library, const char *name, int mode, void **counter);
int papi_sde_unregister_counter(papi_handle_t library, const char *name);

int papi_sde_describe_counter(papi_handle_t library, const char *name, const char *description);
int papi_sde_add_counter_to_group(papi_handle_t library, const char *name, const char *group,
                                  uint32_t operation);

void *papi_sde_get_counter_handle(papi_handle_t library, const char *name);
int papi_sde_inc_counter(void *counter, long long amount);
int papi_sde_reset_counter(void *counter);

/*
 * A recorder keeps a series of values. Its event is read as the address of a copy of them all, and
 * NAME:CNT as their number. With compare(), NAME:MIN, :Q1, :MED, :Q3 and :MAX are each the address
 * of a copy of one value. The reader frees each copy.
 */
int papi_sde_create_recorder(papi_handle_t library, const char *name, size_t value_size,
                             int (*compare)(const void *, const void *), void **recorder);
int papi_sde_record(void *recorder, size_t value_size, const void *value);
int papi_sde_reset_recorder(void *recorder);

int papi_sde_compare_long_long(const void *a, const void *b);
int papi_sde_compare_int(const void *a, const void *b);
int papi_sde_compare_double(const void *a, const void *b);
int papi_sde_compare_float(const void *a, const void *b);

/*
 * A counting set keeps how often each element is in it. Elements are equal if their type and their
 * first key_size bytes are. Its event is read as the address of a list. The reader frees each node
 * and its ptr.
 */
typedef struct cset_list_object_s {
	uint32_t count, type_id;
	size_t type_size;
	void *ptr;
	struct cset_list_object_s *next;
} cset_list_object_t;

int papi_sde_create_counting_set(papi_handle_t library, const char *name, void **set);
int papi_sde_counting_set_insert(void *set, size_t size, size_t key_size, const void *element,
                                 uint32_t type);
int papi_sde_counting_set_remove(void *set, size_t key_size, const void *element, uint32_t type);

/* The calls above, for a library that is not linked with them. */
typedef struct papi_sde_fptr_struct_s {
	__typeof__(papi_sde_init) *init;
	__typeof__(papi_sde_shutdown) *shutdown;
	__typeof__(papi_sde_register_counter) *register_counter;
	__typeof__(papi_sde_register_counter_cb) *register_counter_cb;
	__typeof__(papi_sde_unregister_counter) *unregister_counter;
	__typeof__(papi_sde_describe_counter) *describe_counter;
	__typeof__(papi_sde_add_counter_to_group) *add_counter_to_group;
	__typeof__(papi_sde_create_counter) *create_counter;
	__typeof__(papi_sde_inc_counter) *inc_counter;
	__typeof__(papi_sde_create_recorder) *create_recorder;
	__typeof__(papi_sde_create_counting_set) *create_counting_set;
	__typeof__(papi_sde_counting_set_insert) *counting_set_insert;
	__typeof__(papi_sde_counting_set_remove) *counting_set_remove;
	__typeof__(papi_sde_record) *record;
	__typeof__(papi_sde_reset_recorder) *reset_recorder;
	__typeof__(papi_sde_reset_counter) *reset_counter;
	__typeof__(papi_sde_get_counter_handle) *get_counter_handle;
} papi_sde_fptr_struct_t;

#define register_fp_counter register_counter_cb
#define destroy_counter unregister_counter
#define destroy_counting_set unregister_counter

#define POPULATE_SDE_FPTR_STRUCT(calls)                                                      \
	do {                                                                                 \
		papi_sde_fptr_struct_t papi_sde_all_calls = { papi_sde_init,                 \
			                                      papi_sde_shutdown,             \
			                                      papi_sde_register_counter,     \
			                                      papi_sde_register_counter_cb,  \
			                                      papi_sde_unregister_counter,   \
			                                      papi_sde_describe_counter,     \
			                                      papi_sde_add_counter_to_group, \
			                                      papi_sde_create_counter,       \
			                                      papi_sde_inc_counter,          \
			                                      papi_sde_create_recorder,      \
			                                      papi_sde_create_counting_set,  \
			                                      papi_sde_counting_set_insert,  \
			                                      papi_sde_counting_set_remove,  \
			                                      papi_sde_record,               \
			                                      papi_sde_reset_recorder,       \
			                                      papi_sde_reset_counter,        \
			                                      papi_sde_get_counter_handle }; \
		(calls) = papi_sde_all_calls;                                                \
	} while (0)

/* A library defines this, so that "papi_native_avail -sde" can have it register its events. */
papi_handle_t papi_sde_hook_list_events(papi_sde_fptr_struct_t *calls);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
