/*
 * The Fortran calls, as gfortran, ifx and flang make them: the name is in lower case with an
 * underscore, arguments are pointers, and the length of each string follows the last of them.
 * headers.cmake finds each name here, and gives it the spellings of other compilers too.
 */
#include <papi.h>
#include <string.h>

#include "proto/text.h"

/* Fortran has no prototypes for these. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC visibility push(default)

/* Without its blank padding. One that is too long for any name stays too long. */
static struct phrase from_fortran(const char *text, size_t length)
{
	while (length && text[length - 1] == ' ')
		length--;
	return phrase("%.*s", (int)length, text);
}

static void to_fortran(const char *text, char *out, size_t length)
{
	size_t used = strnlen(text, length);

	memset(mempcpy(out, text, used), ' ', length - used);
}

/* papif_NAME(arguments..., check) is check = PAPI_NAME(...). */
#define WRAP(name, parameters, arguments)       \
	void papif_##name##_ parameters         \
	{                                       \
		*check = PAPI_##name arguments; \
	}

/* papif_NAME(result) is result = PAPI_NAME(). */
#define QUERY(name, type)                              \
	void papif_##name##_(__typeof__(type) *result) \
	{                                              \
		*result = PAPI_##name();               \
	}

// clang-format off
WRAP(hl_region_begin, (const char *region, int *check, size_t length),
     (from_fortran(region, length).text))
WRAP(hl_read, (const char *region, int *check, size_t length), (from_fortran(region, length).text))
WRAP(hl_region_end, (const char *region, int *check, size_t length),
     (from_fortran(region, length).text))
WRAP(hl_stop, (int *check), ())
WRAP(multiplex_init, (int *check), ())
WRAP(set_debug, (const int *level, int *check), (*level))
WRAP(register_thread, (int *check), ())
WRAP(unregister_thread, (int *check), ())
WRAP(lock, (const int *lock, int *check), (*lock))
WRAP(unlock, (const int *lock, int *check), (*lock))
WRAP(create_eventset, (int *set, int *check), (set))
WRAP(cleanup_eventset, (const int *set, int *check), (*set))
WRAP(destroy_eventset, (int *set, int *check), (set))
WRAP(assign_eventset_component, (const int *set, const int *component, int *check),
     (*set, *component))
WRAP(add_event, (const int *set, const int *code, int *check), (*set, *code))
WRAP(add_named_event, (const int *set, const char *name, int *check, size_t length),
     (*set, from_fortran(name, length).text))
WRAP(add_events, (const int *set, int *codes, const int *count, int *check), (*set, codes, *count))
WRAP(remove_event, (const int *set, const int *code, int *check), (*set, *code))
WRAP(remove_named_event, (const int *set, const char *name, int *check, size_t length),
     (*set, from_fortran(name, length).text))
WRAP(remove_events, (const int *set, int *codes, const int *count, int *check),
     (*set, codes, *count))
WRAP(list_events, (const int *set, int *codes, int *count, int *check), (*set, codes, count))
WRAP(event_name_to_code, (const char *name, int *code, int *check, size_t length),
     (from_fortran(name, length).text, code))
WRAP(query_event, (const int *code, int *check), (*code))
WRAP(query_named_event, (const char *name, int *check, size_t length),
     (from_fortran(name, length).text))
WRAP(enum_event, (int *code, const int *modifier, int *check), (code, *modifier))
WRAP(start, (const int *set, int *check), (*set))
WRAP(read, (const int *set, long long *values, int *check), (*set, values))
WRAP(read_ts, (const int *set, long long *values, long long *cycles, int *check),
     (*set, values, cycles))
WRAP(accum, (const int *set, long long *values, int *check), (*set, values))
WRAP(reset, (const int *set, int *check), (*set))
WRAP(stop, (const int *set, long long *values, int *check), (*set, values))
WRAP(write, (const int *set, long long *values, int *check), (*set, values))
WRAP(state, (const int *set, int *state, int *check), (*set, state))
WRAP(set_multiplex, (const int *set, int *check), (*set))
WRAP(get_multiplex, (const int *set, int *check), (*set))
WRAP(set_domain, (const int *domain, int *check), (*domain))
WRAP(set_granularity, (const int *granularity, int *check), (*granularity))
WRAP(set_cmp_domain, (const int *domain, const int *component, int *check), (*domain, *component))
WRAP(set_cmp_granularity, (const int *granularity, const int *component, int *check),
     (*granularity, *component))
WRAP(flips_rate, (const int *code, float *real, float *cpu, long long *count, float *rate,
     int *check), (*code, real, cpu, count, rate))
WRAP(flops_rate, (const int *code, float *real, float *cpu, long long *count, float *rate,
     int *check), (*code, real, cpu, count, rate))
WRAP(ipc, (float *real, float *cpu, long long *count, float *rate, int *check),
     (real, cpu, count, rate))
WRAP(epc, (const int *code, float *real, float *cpu, long long *reference,
           long long *cycles, long long *count, float *rate, int *check),
     (*code, real, cpu, reference, cycles, count, rate))
WRAP(rate_stop, (int *check), ())
WRAP(start_counters, (int *codes, const int *count, int *check), (codes, *count))
WRAP(read_counters, (long long *values, const int *count, int *check), (values, *count))
WRAP(accum_counters, (long long *values, const int *count, int *check), (values, *count))
WRAP(stop_counters, (long long *values, const int *count, int *check), (values, *count))
WRAP(flips, (float *real, float *cpu, long long *count, float *rate, int *check),
     (real, cpu, count, rate))
WRAP(flops, (float *real, float *cpu, long long *count, float *rate, int *check),
     (real, cpu, count, rate))

QUERY(is_initialized, int)
QUERY(num_hwctrs, int)
QUERY(num_counters, int)
QUERY(thread_id, int)
QUERY(get_real_cyc, long long)
QUERY(get_real_nsec, long long)
QUERY(get_real_usec, long long)
QUERY(get_virt_cyc, long long)
QUERY(get_virt_nsec, long long)
QUERY(get_virt_usec, long long)
// clang-format on

void papif_library_init_(int *version)
{
	*version = PAPI_library_init(*version);
}

void papif_shutdown_(void)
{
	PAPI_shutdown();
}

void papif_thread_init_(unsigned long (*identify)(void), int *check)
{
	*check = PAPI_thread_init(identify);
}

/* PAPI exports this misspelling too. */
void papif_unregster_thread_(int *check)
{
	*check = PAPI_unregister_thread();
}

void papif_perror_(const char *prefix, size_t length)
{
	PAPI_perror(from_fortran(prefix, length).text);
}

void papif_num_events_(const int *set, int *count)
{
	*count = PAPI_num_events(*set);
}

void papif_num_cmp_hwctrs_(const int *component, int *count)
{
	*count = PAPI_num_cmp_hwctrs(*component);
}

void papif_get_clockrate_(int *mhz)
{
	*mhz = PAPI_get_opt(PAPI_CLOCKRATE, NULL);
}

void papif_event_code_to_name_(const int *code, char *name, int *check, size_t length)
{
	char text[PAPI_MAX_STR_LEN] = "";

	*check = PAPI_event_code_to_name(*code, text);
	to_fortran(text, name, length);
}

void papif_get_event_info_(const int *code, char *symbol, char *long_text, char *short_text,
                           int *count, char *note, int *flags, int *check, size_t symbol_length,
                           size_t long_length, size_t short_length, size_t note_length)
{
	PAPI_event_info_t info = { 0 };

	*check = PAPI_get_event_info(*code, &info);
	*count = (int)info.count;
	*flags = info.count > 1 ? PAPI_DERIVED : 0;
	to_fortran(info.symbol, symbol, symbol_length);
	to_fortran(info.long_descr, long_text, long_length);
	to_fortran(info.short_descr, short_text, short_length);
	to_fortran(info.note, note, note_length);
}

void papif_get_hardware_info_(int *cpus, int *nodes, int *total_cpus, int *vendor,
                              char *vendor_name, int *model, char *model_name, float *revision,
                              float *mhz, size_t vendor_length, size_t model_length)
{
	const PAPI_hw_info_t *hardware = PAPI_get_hardware_info();

	*cpus = hardware->ncpu;
	*nodes = hardware->nnodes;
	*total_cpus = hardware->totalcpus;
	*vendor = hardware->vendor;
	*model = hardware->model;
	*revision = hardware->revision;
	*mhz = hardware->mhz;
	to_fortran(hardware->vendor_string, vendor_name, vendor_length);
	to_fortran(hardware->model_string, model_name, model_length);
}

void papif_get_exe_info_(char *path, char *name, vptr_t *text_start, vptr_t *text_end,
                         vptr_t *data_start, vptr_t *data_end, vptr_t *bss_start, vptr_t *bss_end,
                         int *check, size_t path_length, size_t name_length)
{
	const PAPI_exe_info_t *program = PAPI_get_executable_info();
	const PAPI_address_map_t *map = &program->address_info;

	to_fortran(program->fullname, path, path_length);
	to_fortran(map->name, name, name_length);
	*text_start = map->text_start;
	*text_end = map->text_end;
	*data_start = map->data_start;
	*data_end = map->data_end;
	*bss_start = map->bss_start;
	*bss_end = map->bss_end;
	*check = PAPI_OK;
}

void papif_get_preload_(char *variable, int *check, size_t length)
{
	PAPI_option_t value = { 0 };

	*check = PAPI_get_opt(PAPI_PRELOAD, &value);
	to_fortran(value.preload.lib_preload_env, variable, length);
}

/* An integer cannot hold a handle, so the calls below use the type that was found last. */
static _Thread_local void *device_type;

void papif_enum_dev_type_(const int *types, int *type, int *check)
{
	*check = PAPI_enum_dev_type(*types, &device_type);
	*type = 0;
}

void papif_get_dev_type_attr_(const int *type, const int *attribute, int *number, char *text,
                              int *check, size_t length)
{
	bool is_text = *attribute == PAPI_DEV_TYPE_ATTR__CHAR_NAME ||
	               *attribute == PAPI_DEV_TYPE_ATTR__CHAR_STATUS;
	const char *found = NULL;

	(void)type;
	*check = PAPI_get_dev_type_attr(device_type, *attribute, is_text ? (void *)&found : number);
	if (found)
		to_fortran(found, text, length);
}

void papif_get_dev_attr_(const int *type, const int *index, const int *attribute, int *number,
                         char *text, int *check, size_t length)
{
	bool is_text = *attribute == PAPI_DEV_ATTR__CPU_CHAR_NAME;
	const char *found = NULL;

	(void)type;
	*check = PAPI_get_dev_attr(device_type, *index, *attribute,
	                           is_text ? (void *)&found : number);
	if (found)
		to_fortran(found, text, length);
}

/* Its fields are in the order of PAPIF_DMEM_*. */
void papif_get_dmem_info_(PAPI_dmem_info_t *info, int *check)
{
	*check = PAPI_get_dmem_info(info);
}

void papif_set_event_domain_(const int *set, const int *domain, int *check)
{
	*check = PAPI_set_opt(PAPI_DOMAIN, &(PAPI_option_t){ .domain = { 0, *set, *domain } });
}

/* It names no event set, so it cannot work in PAPI either. */
void papif_set_inherit_(const int *inherit, int *check)
{
	(void)inherit;
	*check = PAPI_ENOSUPP;
}

void papif_get_domain_(const int *set, int *domain, const int *option, int *check)
{
	PAPI_option_t value = { .domain = { 0, *set, PAPI_get_opt(PAPI_DEFDOM, NULL) } };

	*check = *option == PAPI_DEFDOM ? PAPI_OK : PAPI_get_opt(PAPI_DOMAIN, &value);
	*domain = value.domain.domain;
}

void papif_get_granularity_(const int *set, int *granularity, const int *option, int *check)
{
	PAPI_option_t value = { .granularity = { 0, *set, PAPI_get_opt(PAPI_DEFGRN, NULL) } };

	*check = *option == PAPI_DEFGRN ? PAPI_OK : PAPI_get_opt(PAPI_GRANUL, &value);
	*granularity = value.granularity.granularity;
}

#define SPELLINGS(lower, upper)                                                                 \
	__attribute__((alias("papif_" #lower "_"))) __typeof__(papif_##lower##_) papif_##lower, \
		papif_##lower##__, PAPIF_##upper;
#include "fortran_spellings.h"

#pragma GCC visibility pop
