/* PAPI's software-defined events. A library's counter is the event "sde:::LIBRARY::NAME". */
#ifndef PCCLIENT_SDE_LIB_H
#define PCCLIENT_SDE_LIB_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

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

#define papi_sde_register_fp_counter papi_sde_register_counter_cb
#define papi_sde_destroy_counter papi_sde_unregister_counter

typedef void *papi_handle_t;
typedef long long (*papi_sde_fptr_t)(void *data);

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

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
