/* PAPI's names and codes of events, and what pcd calls them. An event, once known, lasts for ever.
 */
#pragma once

#include "libclient/papi/errors.h"
#include "libclient/papi/sde.h"
#include "proto/bounds.h"

enum component {
	COMPONENT_CPU,
	COMPONENT_SDE,
	COMPONENT_DEVICES,
	COMPONENT_COUNT,
};

struct event {
	int code;
	const char *name;
	const char *description;
	unsigned classes; /* a preset's, as PAPI_PRESET_BIT_* */
	bool is_listed;   /* by PAPI_enum_event() */
	struct sde *sde;

	char *spelling; /* pcd's, without a mode */
	int domain;     /* if the name chose one; else 0 */

	/* Once it has been checked. */
	bool is_checked;
	int error;
	char *reason;
	struct pc_needs needs;
};

static inline enum component event_component(const struct event *event)
{
	return event->sde ? COMPONENT_SDE : COMPONENT_CPU;
}

/* NULL for a code that names nothing. */
struct event *event_by_code(int code);

/* Any preset; any other event only if it exists. On failure, event_failure() says why. */
int event_by_name(const char *name, struct event **ret);
const char *event_failure(void);

/* Of the first name in a list. A comma between a PMU's slashes does not end it. */
size_t event_name_length(const char *list);

/* PAPI_OK if it can be counted here. Otherwise event_failure() says why. */
int event_check(struct event *event);

/* Gives codes to all of a component's events. */
int events_list(enum component component);

/* How many presets can be counted. It is far quicker than a check of each. */
int events_count_presets(void);

/* As pcd takes it. The domain is a set's, and applies to hardware events that did not choose. */
void event_spell(const struct event *event, int domain, FILE *list);
