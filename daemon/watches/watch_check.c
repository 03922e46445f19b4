#include "daemon/watches/watch_check.h"

#include <string.h>

#include "daemon/counting/cgroup_pattern.h"
#include "daemon/events/catalog.h"
#include "daemon/events/generic.h"
#include "daemon/events/metrics.h"
#include "daemon/log.h"
#include "daemon/sessions/config_watch_section.h"
#include "daemon/sessions/resolve_event.h"
#include "proto/error.h"

typedef int event_check(const struct watch_config *watch, const struct listed_event *event,
                        unsigned line);

static int check_each(const struct config *draft, event_check *check)
{
	for (const struct watch_config *watch = draft->watches;
	     watch < draft->watches + draft->n_watches; watch++) {
		struct listed_events listing;

		int r = listed_events_parse(watch->events, &listing);
		if (r < 0)
			return config_blame_watch(watch, watch->line, r);
		for (size_t i = 0; i < listing.count; i++)
			if ((r = check(watch, &listing.events[i], watch->event_lines[i])) < 0)
				return config_blame_watch(watch, watch->event_lines[i], r);
	}
	return 0;
}

static int resolve(const struct watch_config *watch, const struct listed_event *event)
{
	struct resolved_event resolved;

	return resolve_event_untried(*watch->cgroups ? TARGET_CGROUP : TARGET_CPUS, event,
	                             &resolved);
}

static int find_mistake(const struct watch_config *watch, const struct listed_event *event,
                        unsigned line)
{
	struct event_code code;

	(void)line;
	if (event->is_app)
		return pc_fail(-EINVAL, "only its own program can count %s; leave it out",
		               pc_quote(event->spelling).text);
	/* Such as a mode in which the event never happens. */
	if (generic_resolve(event->name, &code) > 0)
		return resolve(watch, event) == -EINVAL ? -EINVAL : 0;
	return catalog_check_spelling(event->name);
}

static int check_metrics(struct watch_config watch)
{
	for (char *rest = watch.metrics, *name; (name = strsep(&rest, ",")) && *name;)
		if (!metrics_know(name))
			return config_blame_watch(&watch, watch.metrics_line,
			                          metrics_fail_unknown(name));
	return 0;
}

static void warn_of_watch(const struct watch_config *watch, const char *warning)
{
	log_line(LOG_WARNING, "%s, line %u: [watch %s]: %s", watch->file.text, watch->line,
	         watch->name, warning);
}

static void warn_of_ineffective_settings(const struct config *draft)
{
	if (cgroup_patterns_check_root(draft->job_cgroups) < 0)
		log_line(LOG_WARNING, "[jobs]: %s", pc_error_message());
	for (const struct watch_config *watch = draft->watches;
	     watch < draft->watches + draft->n_watches; watch++) {
		if (cgroup_patterns_check_root(watch->cgroups) < 0)
			warn_of_watch(watch, pc_error_message());
		if (watch->export_finished_s > draft->retention_s)
			warn_of_watch(watch, "'export_finished' is longer than totals are kept; "
			                     "shorten it, or raise 'retention' under [limits]");
	}
}

int watches_check(const struct config *draft)
{
	warn_of_ineffective_settings(draft);
	for (size_t i = 0; i < draft->n_watches; i++)
		if (check_metrics(draft->watches[i]) < 0)
			return -EINVAL;
	return check_each(draft, find_mistake);
}

static int warn_if_missing(const struct watch_config *watch, const struct listed_event *event,
                           unsigned line)
{
	if (resolve(watch, event) < 0)
		log_line(LOG_WARNING, "%s, line %u: on this machine, watch %s leaves out %s: %s",
		         watch->file.text, line, watch->name, event->spelling,
		         pc_message_cause(pc_error_message()));
	return 0;
}

void watches_warn_of_missing(const struct config *draft)
{
	check_each(draft, warn_if_missing);
}
