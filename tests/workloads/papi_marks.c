/* Steps that call PAPI. Only those of event sets look at its results. */
#include <err.h>
#include <papi.h>
#include <sde_lib.h>
#include <string.h>

#include "proto/base.h"
#include "tests/workloads/known.h"
#include "tests/workloads/steps.h"

static _Thread_local int event_set = PAPI_NULL;

static char **begin(char **rest)
{
	PAPI_hl_region_begin(*rest);
	return rest + 1;
}

static char **read_region(char **rest)
{
	PAPI_hl_read(*rest);
	return rest + 1;
}

static char **end(char **rest)
{
	PAPI_hl_region_end(*rest);
	return rest + 1;
}

static char **stop(char **rest)
{
	PAPI_hl_stop();
	return rest;
}

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", PAPI_strerror(result));
}

static char **start_set(char **rest)
{
	PC_AUTO(free) char *list = strdup(*rest);

	check(PAPI_library_init(PAPI_VER_CURRENT));
	check(PAPI_create_eventset(&event_set));
	for (char *names = list; names;)
		check(PAPI_add_named_event(event_set, strsep(&names, ",")));
	check(PAPI_start(event_set));
	return rest + 1;
}

static char **stop_set(char **rest)
{
	long long values[64];

	check(PAPI_stop(event_set, values));
	flockfile(stdout);
	for (int i = 0; i < PAPI_num_events(event_set); i++)
		printf("%s%lld", i ? ", " : "[", values[i]);
	printf("]\n");
	fflush(stdout);
	funlockfile(stdout);
	check(PAPI_cleanup_eventset(event_set));
	check(PAPI_destroy_eventset(&event_set));
	return rest;
}

static char **set_level(char **rest)
{
	static papi_handle_t library;
	static long long level;

	level = (long long)number(*rest);
	if (!library && (library = papi_sde_init("Tank")))
		papi_sde_register_counter(library, "level", PAPI_SDE_INSTANT, PAPI_SDE_long_long,
		                          &level);
	return rest + 1;
}

static char **flow(char **rest)
{
	papi_handle_t library = papi_sde_init("Tank");
	long long amount = 0;

	papi_sde_register_counter(library, "flow", PAPI_SDE_DELTA, PAPI_SDE_long_long, &amount);
	amount = (long long)number(*rest);
	papi_sde_shutdown(library);
	return rest + 1;
}

static char **tutorial(char **rest)
{
	int events[] = { PAPI_TOT_INS, PAPI_TOT_CYC };
	long_long values[2] = { 0 };

	PAPI_start_counters(events, 2);
	known_loop(number(*rest));
	PAPI_stop_counters(values, 2);
	printf("%lld %lld\n", values[0], values[1]);
	return rest + 1;
}

static char **ipc(char **rest)
{
	float real_s, cpu_s, per_cycle = 0;
	long long instructions = 0;

	for (int call = 0; call < 3; call++) {
		known_loop(number(*rest));
		PAPI_ipc(&real_s, &cpu_s, &instructions, &per_cycle);
	}
	PAPI_rate_stop();
	printf("%lld %.2f\n", instructions, per_cycle);
	return rest + 1;
}

/* Prints how many more events fit beside the first, and then what each mode counts of a loop. */
static char **domains(char **rest)
{
	int set = PAPI_NULL, fitting = 0;
	long long values[2] = { 0 };
	char name[16];

	PAPI_library_init(PAPI_VER_CURRENT);
	PAPI_create_eventset(&set);
	do
		snprintf(name, sizeof(name), "r%x", 1 + fitting);
	while (PAPI_add_named_event(set, name) == PAPI_OK && ++fitting < 20);
	PAPI_cleanup_eventset(set);

	PAPI_set_opt(PAPI_DOMAIN, &(PAPI_option_t){ .domain = { 0, set, PAPI_DOM_KERNEL } });
	PAPI_add_event(set, PAPI_TOT_INS);
	PAPI_add_named_event(set, "INST_RETIRED:u=1:k=0");
	PAPI_start(set);
	known_loop(number(*rest));
	PAPI_stop(set, values);
	printf("%d %lld %lld\n", fitting, values[0], values[1]);
	return rest + 1;
}

const struct step *more_steps(void)
{
	static const struct step steps[] = {
		{ "begin", begin },      /* NAME */
		{ "read", read_region }, /* NAME */
		{ "end", end },          /* NAME */
		{ "stop", stop },
		{ "start-set", start_set }, /* EVENTS, with commas between */
		{ "stop-set", stop_set },   /* prints its values as a JSON array */
		{ "level", set_level },     /* N: of sde:::Tank::level */
		{ "flow", flow }, /* N: of sde:::Tank::flow, from its registering to its end */
		{ "tutorial", tutorial }, /* N: prints the instructions and cycles of a loop */
		{ "ipc", ipc },           /* N: the same by the rate call */
		{ "domains", domains },   /* N */
		{ 0 },
	};

	return steps;
}
