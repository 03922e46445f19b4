/* Looking events up, describing them, and stepping through them. */
#include <string.h>

#include "libclient/papi/events.h"
#include "libclient/papi/library.h"
#include "libclient/papi/lock.h"
#include "libclient/papi/preset_terms.h"
#include "proto/error.h"

#define COPY(field, text) snprintf(field, sizeof(field), "%s", (text) ? (text) : "")

static int quietly(int result)
{
	return result == PAPI_OK ? PAPI_OK : papi_fail(result);
}

static int find(int code, struct event **ret)
{
	if ((*ret = event_by_code(code)))
		return PAPI_OK;
	return papi_fail(IS_NATIVE(code) ? PAPI_ENOEVNT : PAPI_ENOTPRESET);
}

int PAPI_event_name_to_code(const char *name, int *code)
{
	struct event *event = NULL;

	int r = code ? papi_check_init() : papi_fail(PAPI_EINVAL);
	if (r != PAPI_OK || !code)
		return r;
	r = event_by_name(name, &event);
	if (r != PAPI_OK)
		return papi_fail_loudly(r, "%s", event_failure());
	*code = event->code;
	return PAPI_OK;
}

int PAPI_event_code_to_name(int code, char *name)
{
	struct event *event = NULL;
	int r = name ? find(code, &event) : papi_fail(PAPI_EINVAL);

	if (event)
		snprintf(name, PAPI_MAX_STR_LEN, "%s", event->name);
	return r;
}

int PAPI_query_event(int code)
{
	struct event *event;
	int r = find(code, &event);

	return event ? quietly(event_check(event)) : r;
}

int PAPI_query_named_event(const char *name)
{
	struct event *event = NULL;
	int r = event_by_name(name, &event);

	return quietly(r == PAPI_OK ? event_check(event) : r);
}

int PAPI_get_event_component(int code)
{
	struct event *event;
	int r = find(code, &event);

	return event ? (int)event_component(event) : r;
}

int PAPI_get_event_info(int code, PAPI_event_info_t *info)
{
	PAPI_LOCKED;
	struct event *event = NULL;

	int r = info ? find(code, &event) : papi_fail(PAPI_EINVAL);
	if (!event)
		return r;
	bool is_available = event_check(event) == PAPI_OK;
	const char *description = event->sde ? event->sde->description : event->description;

	memset(info, 0, sizeof(*info));
	info->event_code = (unsigned)code;
	info->event_type = event->classes;
	info->component_index = PAPI_get_event_component(code);
	COPY(info->symbol, event->name);
	COPY(info->long_descr, description && *description ? description : event->name);
	COPY(info->short_descr, description && *description ? description : event->name);
	COPY(info->units, event->needs.is_clock ? "ns" : "");
	COPY(info->note, is_available ? "" : pc_message_cause(event_failure()));

	COPY(info->derived, "NOT_DERIVED");
	if (is_available && event->classes)
		preset_describe_terms(event, info);
	if (event->sde && event->sde->type == PAPI_SDE_double)
		info->data_type = PAPI_DATATYPE_FP64;
	if (event->sde && (event->sde->mode & PAPI_SDE_INSTANT))
		info->value_type = PAPI_VALUETYPE_ABSOLUTE;
	return PAPI_OK;
}

static bool is_wanted(struct event *event, int modifier, int component)
{
	if (!event->is_listed || (int)event_component(event) != component)
		return false;
	if (event->sde || (event->classes && modifier == PAPI_PRESET_ENUM_AVAIL))
		return event_check(event) == PAPI_OK;
	return !event->classes || modifier <= PAPI_ENUM_FIRST || (event->classes >> modifier & 1);
}

int PAPI_enum_cmp_event(int *code, int modifier, int component)
{
	int r = papi_check_init();

	if (r != PAPI_OK)
		return r;
	if (!code || modifier < 0 || (!IS_PRESET(*code) && !IS_NATIVE(*code)))
		return papi_fail(PAPI_EINVAL);
	if (component < 0 || component >= COMPONENT_COUNT)
		return papi_fail(PAPI_ENOCMP);
	/* All presets are the CPU's. */
	if (modifier == PAPI_PRESET_ENUM_CPU || modifier == PAPI_PRESET_ENUM_CPU_AVAIL)
		modifier = modifier == PAPI_PRESET_ENUM_CPU ? PAPI_ENUM_EVENTS
		                                            : PAPI_PRESET_ENUM_AVAIL;
	/* Each name with a unit mask is listed as an event of its own. */
	if (modifier >= PAPI_NTV_ENUM_UMASKS)
		return PAPI_ENOEVNT;
	if (IS_NATIVE(*code) && (r = events_list((enum component)component)) != PAPI_OK)
		return papi_fail_loudly(r, "%s", event_failure());

	int next = modifier == PAPI_ENUM_FIRST ? *code & (PAPI_PRESET_MASK | PAPI_NATIVE_MASK)
	                                       : *code + 1;
	for (struct event *event; (event = event_by_code(next)); next++) {
		if (is_wanted(event, modifier, component)) {
			*code = next;
			return PAPI_OK;
		}
	}
	return PAPI_ENOEVNT;
}

int PAPI_enum_event(int *code, int modifier)
{
	const struct event *event =
		code && modifier != PAPI_ENUM_FIRST ? event_by_code(*code) : NULL;

	return PAPI_enum_cmp_event(code, modifier,
	                           event ? (int)event_component(event) : COMPONENT_CPU);
}
