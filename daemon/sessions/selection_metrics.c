#include "daemon/sessions/selection_metrics.h"

#include <string.h>

#include "daemon/counting/attach.h"
#include "proto/error.h"
#include "proto/text.h"

struct asker {
	struct selection *selection;
	const struct client *client;
	const struct target *target;
};

static int add_metric(const struct asker *asker, const struct metric *metric)
{
	struct selection *selection = asker->selection;
	size_t n_before = selection->count;
	PC_AUTO(free) char *cgroup = NULL;
	struct event_listing listing;
	char group[128];

	for (size_t i = 0; i < selection->n_metrics; i++)
		if (selection->metrics[i] == metric)
			return 0;

	snprintf(group, sizeof(group), "{%s,%s}", metric->numerator, metric->denominator);
	int r = event_listing_parse(group, &listing);
	if (r == 0)
		r = selection_add_all(selection, asker->client, asker->target, &listing);
	if (r == 0)
		r = attach_check_room(&selection->plan, asker->target, &cgroup);
	if (r < 0) {
		selection_truncate(selection, n_before);
		return pc_fail(r, "metric %s: %s", metric->name, pc_error_message());
	}
	selection->metrics[selection->n_metrics++] = metric;
	return 0;
}

static int fail_unknown(const char *name)
{
	char families[128] = "";

	for (const struct metric *metric = metrics; metric->name; metric++) {
		size_t used = strlen(families);

		if (metric == metrics || strcmp(metric->family, metric[-1].family) != 0)
			snprintf(families + used, sizeof(families) - used, "%s, ", metric->family);
	}
	return pc_fail(-ENOENT, "unknown metric '%s'; choose from %sor see 'pcctl events metric'",
	               pc_quote(name).text, families);
}

static int add_named(const struct asker *asker, const char *name)
{
	bool has_any = false, has_preferred = false;
	int failure = 0;

	for (const struct metric *metric = metrics; metric->name; metric++) {
		if (strcasecmp(metric->name, name) == 0)
			return add_metric(asker, metric);
		if (strcasecmp(metric->family, name) != 0 || (metric->is_fallback && has_preferred))
			continue;

		int r = add_metric(asker, metric);
		if (r < 0 && r != -EOPNOTSUPP)
			return r;
		if (r < 0)
			selection_note_lack(asker->selection, metric->name);
		failure = r;
		has_any |= r == 0;
		has_preferred |= r == 0 && !metric->is_fallback;
	}
	if (has_any)
		return 0;
	return failure ? failure : fail_unknown(name);
}

int selection_add_metrics(struct selection *selection, const struct client *client,
                          const struct target *target, const char *names)
{
	const struct asker asker = { selection, client, target };
	PC_AUTO(free) char *copy = strdup(names);
	char *rest;
	int r = copy ? 0 : pc_fail_no_memory();

	if (strlen(names) > PC_EVENT_NAME_MAX)
		return pc_fail(-EINVAL,
		               "the list of metrics is too long; the limit is %d characters",
		               PC_EVENT_NAME_MAX);
	for (char *name = r ? NULL : strtok_r(copy, ", \t\r\n", &rest); r == 0 && name;
	     name = strtok_r(NULL, ", \t\r\n", &rest))
		r = add_named(&asker, name);
	return r;
}
