/* Making event sets, and what is in them. */
#include "libclient/papi/eventset.h"

#include <string.h>

#include "libclient/papi/library.h"
#include "libclient/papi/overflow.h"
#include "proto/text.h"

struct eventset *eventsets[EVENTSETS_MAX];
int default_domain = PAPI_DOM_USER, default_granularity = PAPI_GRN_THR;

void eventset_close(struct eventset *set)
{
	overflows_stop(set);
	set->plain_counters = NULL;
	pc_set_close(PC_MOVE(set->counters));
	pc_session_free(PC_MOVE(set->session));
	memset(set->final, 0, sizeof(set->final));
	set->is_running = false;
	set->forks = papi_forks;
}

int eventset_find_stopped(int handle, struct eventset **ret)
{
	int r = eventset_find(handle, ret);

	if (r != PAPI_OK)
		return r;
	if ((*ret)->is_running) {
		papi_fail(PAPI_EISRUN);
		return PAPI_EISRUN;
	}
	return PAPI_OK;
}

static void clear(struct eventset *set)
{
	eventset_close(set);
	for (size_t i = 0; i < set->count; i++)
		overflow_free(PC_MOVE(set->overflows[i]));
	*set = (struct eventset){ .domain = default_domain,
		                  .granularity = default_granularity,
		                  .component = PAPI_ENOCMP,
		                  .tid = NOT_ATTACHED,
		                  .cpu = NOT_ATTACHED,
		                  .forks = papi_forks };
}

int PAPI_create_eventset(int *set)
{
	int r = PAPI_register_thread(), handle = 0;

	if (r != PAPI_OK)
		return r;
	if (!set || *set != PAPI_NULL)
		return papi_fail_loudly(PAPI_EINVAL,
		                        "set an event set's handle to PAPI_NULL before "
		                        "PAPI_create_eventset()");
	PAPI_LOCKED;
	while (handle < EVENTSETS_MAX && eventsets[handle])
		handle++;
	if (handle == EVENTSETS_MAX || !(eventsets[handle] = calloc(1, sizeof(struct eventset))))
		return papi_fail_loudly(PAPI_ENOMEM, "there may be %d event sets; destroy some",
		                        EVENTSETS_MAX);
	clear(eventsets[handle]);
	*set = handle;
	return PAPI_OK;
}

int PAPI_cleanup_eventset(int set)
{
	struct eventset *found;
	int r = eventset_find_stopped(set, &found);

	if (r == PAPI_OK)
		clear(found);
	return r;
}

static void destroy(int handle)
{
	PAPI_LOCKED;

	if (eventsets[handle])
		clear(eventsets[handle]);
	free(PC_MOVE(eventsets[handle]));
}

int PAPI_destroy_eventset(int *set)
{
	struct eventset *found;

	if (!set)
		return papi_fail(PAPI_EINVAL);
	int r = eventset_find_stopped(*set, &found);
	if (r != PAPI_OK)
		return r;
	if (found->count)
		return papi_fail(PAPI_EINVAL);
	destroy(*set);
	*set = PAPI_NULL;
	return PAPI_OK;
}

void PAPI_shutdown(void)
{
	for (int handle = 0; handle < EVENTSETS_MAX; handle++)
		if (eventsets[handle])
			destroy(handle);
	default_domain = PAPI_DOM_USER;
	default_granularity = PAPI_GRN_THR;
	PAPI_unregister_thread();
	papi_level = PAPI_NOT_INITED;
	papi_shutdowns++;
}

static size_t spell_some(struct eventset *set, bool on_core, size_t next, FILE *list)
{
	bool is_group = on_core && !set->is_multiplexed;
	size_t first = next;

	for (size_t i = 0; i < set->count; i++) {
		const struct event *event = set->events[i];

		if (event->sde || (event->needs.counters > 0) != on_core)
			continue;
		fprintf(list, "%s%s", next ? "," : "", is_group && next == first ? "{" : "");
		event_spell(event, set->domain, list);
		set->is_in_order &= next == i;
		set->place[i] = (uint8_t)next++;
	}
	if (is_group && next > first)
		fputc('}', list);
	return next;
}

/* Unless they may take turns, hardware events are one group: all are counted, or none. */
char *eventset_spell(struct eventset *set)
{
	char *text = NULL;
	size_t size;

	FILE *list = open_memstream(&text, &size);
	if (!list)
		return NULL;
	set->is_in_order = true;
	set->has_sde = spell_some(set, false, spell_some(set, true, 0, list), list) < set->count;
	fclose(list);
	return text;
}

/* The last list that passed is remembered, for programs that make the same set over and over. */
static int check_together(struct eventset *set, const struct event *added)
{
	static _Thread_local char passed[256];
	PC_AUTO(free) char *list = eventset_spell(set);
	struct pc_needs needs;

	if (!list)
		return papi_fail(PAPI_ENOMEM);
	if (added->sde || strcmp(list, passed) == 0)
		return PAPI_OK;

	int r = pc_papi_check(list, &needs);
	if (r == 0 && strlen(list) < sizeof(passed))
		memcpy(passed, list, strlen(list) + 1);
	if (r == -EOPNOTSUPP || r == -EINVAL)
		return papi_fail_loudly(
			PAPI_ECNFLCT,
			"%s does not fit beside the set's other events; count fewer, "
			"or call PAPI_set_multiplex()",
			pc_quote(added->name).text);
	return r < 0 ? papi_fail_loudly(papi_code_of(r), "%s", pc_last_error()) : PAPI_OK;
}

size_t eventset_index_of(const struct eventset *set, int code)
{
	size_t i = 0;

	while (i < set->count && set->events[i]->code != code)
		i++;
	return i;
}

int PAPI_add_event(int set, int code)
{
	struct event *event = event_by_code(code);
	struct eventset *found;

	int r = eventset_find_stopped(set, &found);
	if (r != PAPI_OK)
		return r;
	if (!event)
		return papi_fail_loudly(IS_NATIVE(code) ? PAPI_ENOEVNT : PAPI_EINVAL,
		                        "%#x is not the code of an event", (unsigned)code);
	if ((r = event_check(event)) != PAPI_OK)
		return papi_fail_loudly(r, "%s is not counted: %s", pc_quote(event->name).text,
		                        event_failure());
	if (eventset_index_of(found, code) < found->count)
		return papi_fail(PAPI_ECNFLCT);
	if (found->count == PC_EVENTS_MAX)
		return papi_fail_loudly(PAPI_ECOUNT, "an event set takes %d events", PC_EVENTS_MAX);

	eventset_close(found);
	found->events[found->count++] = event;
	r = check_together(found, event);
	if (r != PAPI_OK)
		found->count--;
	else if (found->component < 0)
		found->component = event->sde ? COMPONENT_SDE : COMPONENT_CPU;
	return r;
}

int PAPI_remove_event(int set, int code)
{
	struct eventset *found;

	int r = eventset_find_stopped(set, &found);
	if (r != PAPI_OK)
		return r;
	size_t index = eventset_index_of(found, code);
	if (index == found->count)
		return papi_fail(PAPI_EINVAL);

	eventset_close(found);
	overflow_free(PC_MOVE(found->overflows[index]));
	for (found->count--; index < found->count; index++) {
		found->events[index] = found->events[index + 1];
		found->overflows[index] = PC_MOVE(found->overflows[index + 1]);
	}
	return PAPI_OK;
}

static int by_name(int (*change)(int set, int code), int set, const char *name)
{
	int code = 0, r = PAPI_event_name_to_code(name, &code);

	return r == PAPI_OK ? change(set, code) : r;
}

int PAPI_add_named_event(int set, const char *name)
{
	return by_name(PAPI_add_event, set, name);
}

int PAPI_remove_named_event(int set, const char *name)
{
	return by_name(PAPI_remove_event, set, name);
}

/* After a failure it gives how many succeeded, if any did. */
static int for_each(int (*change)(int set, int code), int set, const int *codes, int count)
{
	if (!codes || count <= 0)
		return papi_fail(PAPI_EINVAL);
	for (int i = 0; i < count; i++) {
		int r = change(set, codes[i]);

		if (r != PAPI_OK)
			return i ? i : r;
	}
	return PAPI_OK;
}

int PAPI_add_events(int set, int *codes, int count)
{
	return for_each(PAPI_add_event, set, codes, count);
}

int PAPI_remove_events(int set, int *codes, int count)
{
	return for_each(PAPI_remove_event, set, codes, count);
}

int PAPI_num_events(int set)
{
	struct eventset *found;
	int r = eventset_find(set, &found);

	return r == PAPI_OK ? (int)found->count : r;
}

int PAPI_list_events(int set, int *codes, int *count)
{
	int total = PAPI_num_events(set);

	if (total < 0)
		return total;
	if (!count || *count < 0 || (!codes && *count))
		return papi_fail(PAPI_EINVAL);
	for (int i = 0; i < total && i < *count; i++)
		codes[i] = eventsets[set]->events[i]->code;
	*count = total;
	return PAPI_OK;
}

int PAPI_assign_eventset_component(int set, int component)
{
	struct eventset *found;

	int r = eventset_find_stopped(set, &found);
	if (r != PAPI_OK)
		return r;
	if (component < 0 || component >= COMPONENT_COUNT)
		return papi_fail(PAPI_ENOCMP);
	found->component = component;
	return PAPI_OK;
}

int PAPI_get_eventset_component(int set)
{
	struct eventset *found;
	int r = eventset_find(set, &found);

	return r == PAPI_OK ? found->component : r;
}
