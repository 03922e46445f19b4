/*
 * Prints the fields of the structures whose layout has had two versions. It is built with PAPI's
 * header, with ours, and with the one that we released, and must print the same each time.
 */
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>

#define NUMBER(field) printf(#field " %.0f\n", (double)(field))
#define TEXT(field) printf(#field " %s\n", field)

static void print_hardware(const PAPI_hw_info_t *hardware)
{
	NUMBER(hardware->totalcpus);
	NUMBER(hardware->nnodes);
	NUMBER(hardware->sockets);
	NUMBER(hardware->ncpu);
	NUMBER(hardware->cores);
	NUMBER(hardware->threads);
	NUMBER(hardware->vendor);
	NUMBER(hardware->model);
	NUMBER(hardware->cpuid_family);
	NUMBER(hardware->cpuid_model);
	NUMBER(hardware->cpuid_stepping);
	TEXT(hardware->vendor_string);
	TEXT(hardware->model_string);
	NUMBER(hardware->revision);
	NUMBER(hardware->mem_hierarchy.levels);
	NUMBER(hardware->mem_hierarchy.level[1].cache[0].size);
	NUMBER(hardware->virtualized);
	TEXT(hardware->virtual_vendor_string);
	/* Without cpufreq, the speed is that of the moment. */
	NUMBER(hardware->cpu_max_mhz > 0 && hardware->cpu_min_mhz > 0);
	NUMBER(hardware->cpu_max_mhz - hardware->clock_mhz);
	NUMBER(hardware->cpu_max_mhz - (int)hardware->mhz);
}

static void print_component(const PAPI_component_info_t *component)
{
	TEXT(component->name);
	TEXT(component->short_name);
	TEXT(component->description);
	TEXT(component->version);
	TEXT(component->kernel_version);
	TEXT(component->disabled_reason);
	NUMBER(component->disabled);
	NUMBER(component->initialized);
	NUMBER(component->CmpIdx);
	NUMBER(component->component_type);
	NUMBER(component->num_cntrs);
	NUMBER(component->num_mpx_cntrs);
	NUMBER(component->num_preset_events);
	NUMBER(component->num_native_events);
	NUMBER(component->default_domain);
	NUMBER(component->available_domains);
	NUMBER(component->default_granularity);
	NUMBER(component->available_granularities);
	NUMBER(component->hardware_intr_sig);
	NUMBER(component->hardware_intr);
	NUMBER(component->kernel_multiplex);
	NUMBER(component->fast_counter_read);
	NUMBER(component->fast_real_timer);
	NUMBER(component->fast_virtual_timer);
	NUMBER(component->attach);
	NUMBER(component->attach_must_ptrace);
	NUMBER(component->cntr_umasks);
	NUMBER(component->cpu);
	NUMBER(component->inherit);
}

static void print_event(const char *name)
{
	struct {
		PAPI_event_info_t info;
		int after;
	} room = { .after = 7 };
	const PAPI_event_info_t *event = &room.info;
	int code = 0;

	NUMBER(PAPI_event_name_to_code(name, &code));
	NUMBER(PAPI_get_event_info(code, &room.info));
	NUMBER(room.after);
	NUMBER(event->event_code);
	TEXT(event->symbol);
	TEXT(event->short_descr);
	TEXT(event->long_descr);
	TEXT(event->units);
	TEXT(event->note);
	NUMBER(event->component_index);
	NUMBER(event->data_type);
	NUMBER(event->count);
	NUMBER(event->event_type);
	TEXT(event->derived);
	TEXT(event->postfix);
	NUMBER(event->code[0]);
	TEXT(event->name[0]);
}

int main(void)
{
	PAPI_option_t option;

	if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT)
		return EXIT_FAILURE;
	print_hardware(PAPI_get_hardware_info());
	print_component(PAPI_get_component_info(0));
	print_event("PAPI_L1_TCM");
	print_event("perf::TASK-CLOCK");

	if (PAPI_get_opt(PAPI_HWINFO, &option) != PAPI_OK)
		return EXIT_FAILURE;
	print_hardware(option.hw_info);
	if (PAPI_get_cmp_opt(PAPI_COMPONENTINFO, &option, 1) != PAPI_OK)
		return EXIT_FAILURE;
	print_component(option.cmp_info);
	return EXIT_SUCCESS;
}
