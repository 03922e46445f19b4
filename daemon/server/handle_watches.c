/* Reading a thousand cgroups takes too long for others to wait, so watch targets come in pages. */
#include <string.h>
#include <sys/param.h>

#include "daemon/counting/attach.h"
#include "daemon/server/describe.h"
#include "daemon/server/describe_subject.h"
#include "daemon/server/handlers.h"
#include "daemon/server/metric_messages.h"
#include "daemon/server/notes.h"
#include "daemon/watches/watch_counters.h"
#include "daemon/watches/watch_jobs.h"
#include "daemon/watches/watch_list.h"
#include "proto/error.h"

enum {
	PAGE_TARGETS = 256,
	PAGE_MS = 1,
};

static bool is_monitor(const struct call *call)
{
	return call->peer->client.grants & GRANT_MONITOR;
}

static uint64_t export_finished_ns(const struct watch *watch)
{
	return PC_NS_PER_S * (watch->config.limits_export
	                              ? MIN(watch->config.export_finished_s, config.retention_s)
	                              : config.retention_s);
}

static Pcd__Watch *describe_watch(struct call *call, const struct watch *watch)
{
	Pcd__Watch *out = call_message(call, &pcd__watch__descriptor);

	out->name = call_text(call, watch->config.name);
	out->cgroups = call_text(call, watch->config.cgroups);
	out->cpus = call_text(call, watch->config.cpus);
	out->events = call_text(call, watch->evlist->list);
	out->export_finished_ns = export_finished_ns(watch);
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

/* A page that is being filled. */
struct filling {
	struct call *call;
	const Pcd__WatchRequest *request;
	Pcd__WatchPage *page;
	uint64_t deadline_ns;
	bool is_wanted[WATCHES_MAX];
};

static struct filling start_filling(struct call *call, const Pcd__WatchRequest *request,
                                    Pcd__WatchPage *page)
{
	struct filling filling = { .call = call, .request = request, .page = page };

	page->subjects = call_alloc(call, PAGE_TARGETS * sizeof(*page->subjects));
	for (size_t i = 0; i < page->n_watches; i++) {
		filling.is_wanted[i] = !request->n_watches;
		for (size_t name = 0; name < request->n_watches; name++)
			filling.is_wanted[i] |=
				strcasecmp(request->watches[name], page->watches[i]->name) == 0;
	}
	filling.deadline_ns = pc_now_ns() + PAGE_MS * PC_NS_PER_MS;
	return filling;
}

/* Ends the page before this watch target, if it is time to. */
static bool ends_before(const struct filling *filling, const struct watch_target *next)
{
	if (next &&
	    (filling->page->n_subjects == PAGE_TARGETS || pc_now_ns() > filling->deadline_ns))
		filling->page->next_cursor = next->id;
	return filling->page->next_cursor;
}

static uint32_t index_of(const struct watch *watch)
{
	uint32_t index = 0;

	while (watch_list_at(index) != watch)
		index++;
	return index;
}

static bool is_wanted(const struct filling *filling, const struct watch_target *watched)
{
	bool is_past_export =
		watched->state == WATCH_TARGET_FINISHED && watched->watch->config.limits_export &&
		pc_now_ns() >= watched->finished_ns + export_finished_ns(watched->watch);

	return filling->is_wanted[index_of(watched->watch)] &&
	       !(filling->request->for_export && is_past_export);
}

static int add_target(const struct filling *filling, struct watch_target *watched)
{
	PC_AUTO(free) struct snapshot *now = NULL;
	struct interval interval;

	if (watched->state == WATCH_TARGET_NEW)
		return 0;
	int r = watch_counters_read(watched, &now, &interval);
	if (r < 0)
		return r;
	if (watched->state == WATCH_TARGET_COUNTING)
		watches_announce(watched, &interval);

	Pcd__Subject *out = describe_subject(filling->call, watched, &interval);
	out->watch = index_of(watched->watch);
	filling->page->subjects[filling->page->n_subjects++] = out;
	return 0;
}

static int add_if_visible(const struct filling *filling, struct watch_target *watched)
{
	if (watched->is_superseded || !is_wanted(filling, watched))
		return 0;
	if (!is_monitor(filling->call))
		watch_jobs_refresh(watched);
	if (!may_see(filling->call, watched))
		return 0;
	watches_review_if_due(watched);
	return add_target(filling, watched);
}

static int add_all(struct call *call, const Pcd__WatchRequest *request, Pcd__WatchPage *page)
{
	struct filling filling = start_filling(call, request, page);
	struct watch_target *watched = watches_target_from(request->cursor);
	int r = 0;

	for (; r == 0 && watched; watched = watches_target_after(watched)) {
		r = add_if_visible(&filling, watched);
		if (ends_before(&filling, watches_target_after(watched)))
			break;
	}
	return r;
}

/* One with no run of its own may be, unless it had gone before the run began. */
static bool may_be_of_run(const struct watch_target *watched, uint64_t run)
{
	return watched->run ? watched->run == run
	                    : watched->state != WATCH_TARGET_FINISHED || watched->end_date_ns > run;
}

static uint64_t rank(const struct watch_target *watched, uint64_t current_run)
{
	return current_run && watched->run == current_run ? UINT64_MAX : watch_jobs_run_of(watched);
}

/*
 * An id may have been used again, or the job requeued. Unless the request names a run, it means the
 * one that has begun, or else the latest that the caller may see. *ret stays NULL if that run has
 * no watch target.
 */
static int find_run(const struct call *call, const char *id, uint64_t run,
                    const struct watch_target **ret)
{
	const struct client *client = &call->peer->client;
	struct pc_job_run current = { 0 };
	bool sees_any = false;
	int r = 0;

	if (!run && job_current_run(id, &current) &&
	    job_check_access(client, id, current.owner) < 0)
		current.run = 0;
	for (const struct watch_target *watched = watch_jobs_refresh_all(id); watched;
	     watched = watched->next_of_job) {
		if ((r = job_check_access(client, id, watched->owner)) < 0)
			continue;
		sees_any = true;
		if (run ? watched->run != run : current.run && !may_be_of_run(watched, current.run))
			continue;
		if (!*ret || rank(watched, current.run) >= rank(*ret, current.run))
			*ret = watched;
	}
	return sees_any ? 0 : r;
}

/* The fold is where this run will be parted from the next, if the cgroup outlasts it. */
static int add_of_job(const struct filling *filling, struct watch_target *watched)
{
	watches_review_if_due(watched);
	if (is_monitor(filling->call) && watched->counters && watch_counters_fold(watched) == 0)
		watch_jobs_add_energy(watched);
	return may_see(filling->call, watched) ? add_target(filling, watched) : 0;
}

static int add_job(struct call *call, const Pcd__WatchRequest *request, Pcd__WatchPage *page)
{
	const struct watch_target *example = NULL;
	struct job job;

	int r = job_resolve(&call->peer->client, request->job, &job);
	if (r == 0)
		r = find_run(call, job.id, request->run, &example);
	if (r != 0)
		return r;
	page->job = call_text(call, job.id);
	if (!example)
		return 0;

	struct filling filling = start_filling(call, request, page);
	const uint64_t run = example->run;
	const uid_t owner = example->owner;

	for (struct watch_target *watched = watch_table_of_job(job.id); r == 0 && watched;
	     watched = watched->next_of_job) {
		if (watched->id < request->cursor || watched->run != run ||
		    watched->owner != owner || !is_wanted(&filling, watched))
			continue;
		r = add_of_job(&filling, watched);
		if (!watched->of_job || ends_before(&filling, watched->next_of_job))
			break;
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
		return add_all(call, request, page);
	case PCD__WATCH_REQUEST__SCOPE__ONE_JOB:
		return add_job(call, request, page);
	default:
		return pc_fail(-EOPNOTSUPP, "this pcd does not know that scope; upgrade it");
	}
}
