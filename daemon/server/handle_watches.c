/* Reading a thousand cgroups takes too long for others to wait, so watch targets come in pages. */
#include <linux/perf_event.h>
#include <string.h>

#include "daemon/counting/attach.h"
#include "daemon/server/describe.h"
#include "daemon/server/handlers.h"
#include "daemon/server/metric_messages.h"
#include "daemon/server/notes.h"
#include "daemon/watches/watch_list.h"
#include "proto/error.h"

enum {
	PAGE_TARGETS = 256,
	PAGE_MS = 1,
};

_Static_assert((int)WATCH_TARGET_REFUSED == (int)PCD__SUBJECT__STATE__REFUSED,
               "this enum is numbered as on the wire");

static bool is_monitor(const struct call *call)
{
	return call->peer->client.grants & GRANT_MONITOR;
}

static Pcd__Watch *describe_watch(struct call *call, const struct watch *watch)
{
	Pcd__Watch *out = call_message(call, &pcd__watch__descriptor);

	out->name = call_text(call, watch->config.name);
	out->cgroups = call_text(call, watch->config.cgroups);
	out->cpus = call_text(call, watch->config.cpus);
	out->events = call_text(call, watch->evlist->list);
	out->n_metrics = watch->evlist->n_metrics;
	out->metrics = describe_metrics(call, watch->evlist);
	if (*watch->evlist->missing)
		out->lack = note_on_missing(call, watch->evlist);
	if (!is_monitor(call))
		return out;

	out->counting =
		watch->n_in_state[WATCH_TARGET_COUNTING] + watch->n_in_state[WATCH_TARGET_NEW];
	out->finished = watch->n_in_state[WATCH_TARGET_FINISHED];
	out->refused = watch->n_in_state[WATCH_TARGET_REFUSED];
	out->refusals = watch->refusals;
	out->problem = call_text(call, watch_problem(watch));
	return out;
}

static bool may_see(const struct call *call, const struct watch_target *watched)
{
	const struct client *client = &call->peer->client;

	if (is_monitor(call))
		return true;
	if (watched->cpu >= 0 || !(client->grants & GRANT_OWN_CGROUPS))
		return false;
	if (*watched->job.id)
		return watched->owner == client->uid;
	return (watched->totals_owner == PC_NO_OWNER || watched->totals_owner == client->uid) &&
	       watched->target && attach_authorise(client, watched->target) == 0;
}

/* A watch shows its owner no event that they could not have counted themselves. */
static bool may_see_event(const struct call *call, const struct evsel *event)
{
	uint32_t grants = call->peer->client.grants;

	for (const struct encoding *term = event->resolved.terms;
	     !is_monitor(call) && term < event->resolved.terms + event->resolved.n_terms; term++)
		if (term->type != PERF_TYPE_SOFTWARE &&
		    (!encoding_is_on_core(term) ||
		     ((term->modes & PC_MODE_KERNEL) && !(grants & GRANT_KERNEL_MODE))))
			return false;
	return true;
}

static struct value value_for(const struct call *call, const struct watch_target *watched,
                              const struct evsel *event, const struct interval *interval)
{
	static const char refusal[] = "pcd has no room to count it now; see 'pcctl watches'";
	struct value value = value_of(event, interval);

	if (!may_see_event(call, event))
		return value_not_counted("it is for root and monitors");
	if (watched->state != WATCH_TARGET_REFUSED)
		return value;
	if (value.status == VALUE_NOT_COUNTED)
		return value_not_counted(refusal);
	value.status = VALUE_PARTIAL;
	value.reason = refusal;
	return value;
}

static int add_target(struct call *call, struct watch_target *watched, Pcd__WatchPage *page)
{
	Pcd__Subject *out = call_message(call, &pcd__subject__descriptor);
	const struct evlist *evlist = watched->evlist;
	PC_AUTO(free) struct snapshot *now = NULL;
	struct interval interval;

	watches_review_if_due(watched);
	if (watched->state == WATCH_TARGET_NEW)
		return 0;
	int r = watch_target_read(watched, &now, &interval);
	if (r < 0)
		return r;

	if (watched->state == WATCH_TARGET_COUNTING)
		watches_announce(watched, &interval);

	while (watch_list_at(out->watch) != watched->watch)
		out->watch++;
	out->state = (Pcd__Subject__State)watched->state;
	out->cpu = watched->cpu;
	out->cgroup = call_text(call, watched->cpu < 0 ? watched->path : "");
	out->job = call_text(call, watched->job.id);
	out->is_whole_job = *watched->job.id && !watched->path[watched->job.path_length];
	out->has_owner = watched->owner != PC_NO_OWNER;
	out->owner = out->has_owner ? watched->owner : 0;
	out->elapsed_ns = watch_target_elapsed_ns(watched);
	out->missed_ns = watched->missed_ns;
	out->has_gap = watched->closed_totals->partial_reason != NULL;

	out->n_counts = evlist->count;
	out->counts = call_alloc(call, out->n_counts * sizeof(*out->counts));
	for (size_t i = 0; i < out->n_counts; i++) {
		out->counts[i] =
			describe_count(call, &evlist->events[i],
		                       value_for(call, watched, &evlist->events[i], &interval));
		describe_sockets(call, &evlist->events[i], &interval, out->counts[i]);
	}
	page->subjects[page->n_subjects++] = out;
	return 0;
}

/* An id may have been used again. The job meant is the latest of that id that the caller may see.
 */
static int find_job(const struct call *call, const char *id, const struct watch_target **ret)
{
	int r = 0;

	for (struct watch_target *watched = watches_target_from(0); watched;
	     watched = watches_target_after(watched)) {
		if (strcmp(watched->job.id, id) != 0)
			continue;
		watch_target_refresh_owner(watched);
		r = job_check_access(&call->peer->client, id, watched->owner);
		if (r == 0 && (!*ret || (*ret)->state == WATCH_TARGET_FINISHED))
			*ret = watched;
	}
	return *ret ? 0 : r;
}

/* With a watch target of some job, only those of that job are wanted. */
static int add_targets(struct call *call, uint64_t cursor, const struct watch_target *of_job,
                       Pcd__WatchPage *page)
{
	uint64_t deadline_ns = pc_now_ns() + PAGE_MS * PC_NS_PER_MS;
	struct watch_target *watched = watches_target_from(cursor);
	int r = 0;

	page->subjects = call_alloc(call, PAGE_TARGETS * sizeof(*page->subjects));
	while (r == 0 && watched) {
		/* It decides what a user may see. find_job() has done this for one job's. */
		if (!of_job && !is_monitor(call))
			watch_target_refresh_owner(watched);
		if (of_job ? strcmp(watched->job.id, of_job->job.id) == 0 &&
		                     watched->owner == of_job->owner
		           : may_see(call, watched))
			r = add_target(call, watched, page);

		watched = watches_target_after(watched);
		if (watched && (page->n_subjects == PAGE_TARGETS || pc_now_ns() > deadline_ns)) {
			page->next_cursor = watched->id;
			break;
		}
	}
	return r;
}

static void describe_records(struct call *call, Pcd__WatchPage *page)
{
	page->job_records = call_text(call, config.job_records);
	page->job_record_retention_s = config.job_record_retention_s;
	page->own_cgroups = config.own_cgroups;
	if (!is_monitor(call))
		return;
	page->n_monitor_gids = config.monitors.count;
	page->monitor_gids = call_alloc(call, sizeof(config.monitors.gids));
	memcpy(page->monitor_gids, config.monitors.gids, sizeof(config.monitors.gids));
}

int handle_watches(struct call *call, const Pcd__WatchRequest *request)
{
	Pcd__WatchPage *page = call_message(call, &pcd__watch_page__descriptor);
	const struct watch_target *of_job = NULL;
	struct job job;

	/* In a container, no uevent comes. */
	if (!request->cursor)
		watch_list_check_pmus();
	call->reply.kind_case = PCD__REPLY__KIND_WATCHES;
	call->reply.watches = page;
	page->sees_all = is_monitor(call);
	describe_records(call, page);
	page->watches = call_alloc(call, WATCHES_MAX * sizeof(*page->watches));
	for (const struct watch *watch; (watch = watch_list_at(page->n_watches));)
		page->watches[page->n_watches++] = describe_watch(call, watch);

	switch (request->scope) {
	case PCD__WATCH_REQUEST__SCOPE__NOTHING:
		return 0;
	case PCD__WATCH_REQUEST__SCOPE__EVERYTHING:
		return add_targets(call, request->cursor, NULL, page);
	case PCD__WATCH_REQUEST__SCOPE__ONE_JOB:
		break;
	default:
		return pc_fail(-EOPNOTSUPP, "this pcd does not know that scope; upgrade it");
	}

	int r = job_resolve(&call->peer->client, request->job, &job);
	if (r == 0)
		r = find_job(call, job.id, &of_job);
	if (r != 0)
		return r;
	page->job = call_text(call, job.id);
	return of_job ? add_targets(call, request->cursor, of_job, page) : 0;
}
