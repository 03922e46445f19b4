/* PAPI's regions are libpcclient's, so they are summed by call path and outlive the process. */
#include <string.h>

#include "libclient/papi/events.h"
#include "libclient/papi/hl_output.h"
#include "libclient/papi/library.h"
#include "libclient/papi/lock.h"
#include "libclient/support/host_process.h"
#include "proto/error.h"
#include "proto/text.h"

#define FALLBACK "perf::TASK-CLOCK"

static _Atomic bool is_prepared;
static uint64_t instants; /* bit i: event i is reported as it stands, and not as a change */
static PC_THREAD_LOCAL bool is_stopped;

/* The layer is prepared, and this thread's next begin is nothing but libpcclient's. */
static PC_THREAD_LOCAL bool begins_plainly;

struct choices {
	struct hl_events *events;
	struct phrase left_out; /* the first reason, after all the names */
	char reason[PC_MESSAGE_SIZE];
};

static void leave_out(struct choices *choices, const char *name)
{
	choices->left_out = phrase("%s%s%s", choices->left_out.text,
	                           *choices->left_out.text ? ", " : "", pc_quote(name).text);
	if (!*choices->reason)
		snprintf(choices->reason, sizeof(choices->reason), "%s", event_failure());
}

/* A software-defined event may be registered only later. */
static int spell(const char *name, FILE *stream)
{
	struct event *event = NULL;
	struct pc_needs needs;

	if (strncmp(name, SDE_PREFIX, strlen(SDE_PREFIX)) == 0) {
		fprintf(stream, PC_APP_PREFIX "%s", name);
		return pc_papi_check(phrase("cs," PC_APP_PREFIX "%s", name).text, &needs) < 0
		               ? pc_fail(PAPI_ENOEVNT, "%s", pc_last_error())
		               : PAPI_OK;
	}

	int r = event_by_name(name, &event);
	if (r == PAPI_OK && (r = event_check(event)) == PAPI_OK)
		event_spell(event, PAPI_DOM_USER, stream);
	return r;
}

static void choose(struct choices *choices, char *name)
{
	char spelling[2 * PC_EVENT_NAME_MAX] = "", *equals = strrchr(name, '=');
	const char *type = equals ? pc_text_trim(equals + 1) : "";
	bool is_instant = strcasecmp(type, "instant") == 0;
	size_t index = choices->events->size;
	const struct event *event;

	if (is_instant || strcasecmp(type, "delta") == 0)
		*equals = '\0';
	if (!*(name = pc_text_trim(name)))
		return;

	FILE *stream = fmemopen(spelling, sizeof(spelling), "w");
	int r = stream && index < PC_EVENTS_MAX ? spell(name, stream)
	                                        : pc_fail(PAPI_ECOUNT, "too many");
	if (stream)
		fclose(stream);
	if (r != PAPI_OK) {
		leave_out(choices, name);
		return;
	}

	bool is_sde = strncmp(name, SDE_PREFIX, strlen(SDE_PREFIX)) == 0;
	if (!is_sde && event_by_name(name, (struct event **)&event) == PAPI_OK)
		name = (char *)event->name;
	/* Each record has a key of that name already. */
	if (strcmp(name, "cycles") == 0)
		name = (char *)"perf::CYCLES";
	for (size_t i = 0; i < index; i++)
		if (strcmp(choices->events->items[i].spelling, spelling) == 0 ||
		    strcmp(choices->events->items[i].name, name) == 0)
			return;

	instants |= (uint64_t)is_instant << index;
	struct hl_event *chosen = &choices->events->items[choices->events->size++];
	snprintf(chosen->spelling, sizeof(chosen->spelling), "%s", spelling);
	snprintf(chosen->name, sizeof(chosen->name), "%s", name);
	chosen->is_sde = is_sde;
	chosen->is_instant = is_instant;
}

static __attribute__((cold)) void prepare(void)
{
	static char events[PC_EVENT_LIST_MAX + 1];
	static struct hl_events chosen;
	PAPI_LOCKED;
	const char *asked = secure_getenv("PAPI_EVENTS");
	struct choices choices = { .events = &chosen };
	PC_AUTO(free)
	char *copy = strdup(asked && asked[strspn(asked, " ,")] ? asked : "PAPI_TOT_CYC");

	if (is_prepared)
		return;
	if (!copy)
		pc_warn(PC_TOPIC_FAILURE, "PAPI's regions leave out their events: out of memory");
	for (char *name = copy, *next; name && *name; name = next) {
		next = name + event_name_length(name);
		if (*next)
			*next++ = '\0';
		choose(&choices, name);
	}
	if (*choices.left_out.text)
		pc_warn(PC_TOPIC_FAILURE, "PAPI's regions leave out %s: %s", choices.left_out.text,
		        choices.reason);
	if (!chosen.size)
		choose(&choices, (char[]){ FALLBACK });

	for (size_t i = 0; i < chosen.size; i++)
		snprintf(strchr(events, '\0'), sizeof(events) - strlen(events), "%s%s",
		         *events ? "," : "", chosen.items[i].spelling);
	if (getenv("PAPI_HL_VERBOSE"))
		fprintf(stderr, "libpcclient: PAPI's regions count %s\n", events);

	hl_output_prepare(&chosen);
	pc_papi_take_regions(events, hl_output_write);
	papi_level |= PAPI_LOW_LEVEL_INITED | PAPI_HIGH_LEVEL_INITED;
	is_prepared = true;
}

static __attribute__((cold, noinline)) int fail(int result)
{
	return papi_fail_loudly(result == -EINVAL && !is_prepared ? PAPI_ENOTRUN
	                                                          : papi_code_of(result),
	                        "%s", pc_last_error());
}

static __attribute__((cold, noinline)) int fail_unbegun(void)
{
	return papi_fail_loudly(PAPI_ENOTRUN, "PAPI_hl_region_end() came before any begin");
}

static __attribute__((noinline)) int begin_fully(const char *region)
{
	if (!is_prepared)
		prepare();
	if (is_stopped) {
		pc_papi_regions_pause(false);
		is_stopped = false;
	}
	begins_plainly = !instants;

	int r = pc_region_begin(region);
	if (r == 0 && instants)
		pc_papi_region_from_zero(instants);
	return r == 0 ? PAPI_OK : fail(r);
}

int PAPI_hl_region_begin(const char *region)
{
	if (!begins_plainly)
		return begin_fully(region);

	int r = pc_region_begin(region);
	return r == 0 ? PAPI_OK : fail(r);
}

int PAPI_hl_region_end(const char *region)
{
	if (!is_prepared)
		return fail_unbegun();

	int r = pc_region_end(region);
	return r == 0 ? PAPI_OK : fail(r);
}

int PAPI_hl_read(const char *region)
{
	int r = pc_papi_region_mark(region);

	/* A program that reads in a loop has done nothing wrong. */
	if (r == -ENOSPC)
		pc_warn(PC_TOPIC_FAILURE, "%s", pc_last_error());
	return r == 0 || r == -ENOSPC ? PAPI_OK : fail(r);
}

int PAPI_hl_stop(void)
{
	if (!is_prepared)
		return papi_fail(PAPI_ENOEVNT);
	is_stopped = is_stopped || pc_papi_regions_pause(true);
	begins_plainly = false;
	return PAPI_OK;
}
