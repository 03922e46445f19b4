/* Reading a thousand cgroups takes too long for others to wait, so subjects come in pages. */
#include <linux/perf_event.h>
#include <string.h>

#include "daemon/counting/attach.h"
#include "daemon/server/describe.h"
#include "daemon/server/handlers.h"
#include "daemon/server/notes.h"
#include "daemon/watches/roster.h"
#include "proto/error.h"

enum {
	PAGE_SUBJECTS = 256,
	PAGE_MS = 1,
};

_Static_assert((int)SUBJECT_REFUSED == (int)PCD__SUBJECT__STATE__REFUSED,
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
	if (*watch->evlist->missing)
		out->lack = note_on_missing(call, watch->evlist);
	if (!is_monitor(call))
		return out;

	out->counting = watch->n_in_state[SUBJECT_COUNTING] + watch->n_in_state[SUBJECT_NEW];
	out->finished = watch->n_in_state[SUBJECT_FINISHED];
	out->refused = watch->n_in_state[SUBJECT_REFUSED];
	out->refusals = watch->refusals;
	out->problem = call_text(call, watch_problem(watch));
	return out;
}

static bool may_see(const struct call *call, struct subject *subject)
{
	const struct client *client = &call->peer->client;

	if (is_monitor(call))
		return true;
	if (subject->cpu >= 0 || !(client->grants & GRANT_OWN_CGROUPS))
		return false;
	if (*subject->job.id)
		return subject_owner(subject) == client->uid;
	return (subject->totals_owner == PC_NO_OWNER || subject->totals_owner == client->uid) &&
	       subject->target && attach_authorise(client, subject->target) == 0;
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

static struct value value_for(const struct call *call, const struct subject *subject,
                              const struct evsel *event, const struct interval *interval)
{
	static const char refusal[] = "pcd has no room to count it now; see 'pcctl watches'";
	struct value value = value_of(event, interval);

	if (!may_see_event(call, event))
		return value_not_counted("it is for root and monitors");
	if (subject->state != SUBJECT_REFUSED)
		return value;
	if (value.status == VALUE_NOT_COUNTED)
		return value_not_counted(refusal);
	value.status = VALUE_PARTIAL;
	value.reason = refusal;
	return value;
}

static int add_subject(struct call *call, struct subject *subject, Pcd__WatchPage *page)
{
	Pcd__Subject *out = call_message(call, &pcd__subject__descriptor);
	const struct evlist *evlist = subject->evlist;
	PC_AUTO(free) struct snapshot *now = NULL;
	struct interval interval;

	watches_review_if_due(subject);
	if (subject->state == SUBJECT_NEW)
		return 0;
	int r = subject_read(subject, &now, &interval);
	if (r < 0)
		return r;

	if (subject->state == SUBJECT_COUNTING)
		watches_announce(subject, &interval);

	while (roster_at(out->watch) != subject->watch)
		out->watch++;
	out->state = (Pcd__Subject__State)subject->state;
	out->cpu = subject->cpu;
	out->cgroup = call_text(call, subject->cpu < 0 ? subject->path : "");
	out->job = call_text(call, subject->job.id);
	out->is_whole_job = *subject->job.id && !subject->path[subject->job.path_length];
	out->has_owner = subject->owner != PC_NO_OWNER;
	out->owner = out->has_owner ? subject->owner : 0;
	out->elapsed_ns = subject_elapsed_ns(subject);
	out->missed_ns = subject->missed_ns;
	out->has_gap = subject->closed_totals->partial_reason != NULL;

	out->n_counts = evlist->count;
	out->counts = call_alloc(call, out->n_counts * sizeof(*out->counts));
	for (size_t i = 0; i < out->n_counts; i++)
		out->counts[i] =
			describe_count(call, &evlist->events[i],
		                       value_for(call, subject, &evlist->events[i], &interval));
	page->subjects[page->n_subjects++] = out;
	return 0;
}

/* An id may have been used again. The job meant is the latest of that id that the caller may see.
 */
static int find_job(const struct call *call, const char *id, const struct subject **ret)
{
	int r = 0;

	for (struct subject *subject = watches_subject_from(0); subject;
	     subject = watches_subject_after(subject))
		if (strcmp(subject->job.id, id) == 0 &&
		    (r = job_check_access(&call->peer->client, id, subject_owner(subject))) == 0 &&
		    (!*ret || (*ret)->state == SUBJECT_FINISHED))
			*ret = subject;
	return *ret ? 0 : r;
}

/* With a subject of some job, only those of that job are wanted. */
static int add_subjects(struct call *call, uint64_t cursor, const struct subject *of_job,
                        Pcd__WatchPage *page)
{
	uint64_t deadline_ns = pc_now_ns() + PAGE_MS * PC_NS_PER_MS;
	struct subject *subject = watches_subject_from(cursor);
	int r = 0;

	page->subjects = call_alloc(call, PAGE_SUBJECTS * sizeof(*page->subjects));
	while (r == 0 && subject) {
		if (of_job ? strcmp(subject->job.id, of_job->job.id) == 0 &&
		                     subject->owner == of_job->owner
		           : may_see(call, subject))
			r = add_subject(call, subject, page);

		subject = watches_subject_after(subject);
		if (subject && (page->n_subjects == PAGE_SUBJECTS || pc_now_ns() > deadline_ns)) {
			page->next_cursor = subject->id;
			break;
		}
	}
	return r;
}

int handle_watches(struct call *call, const Pcd__WatchRequest *request)
{
	Pcd__WatchPage *page = call_message(call, &pcd__watch_page__descriptor);
	const struct subject *of_job = NULL;
	struct job job;

	call->reply.kind_case = PCD__REPLY__KIND_WATCHES;
	call->reply.watches = page;
	page->sees_all = is_monitor(call);
	page->watches = call_alloc(call, WATCHES_MAX * sizeof(*page->watches));
	for (const struct watch *watch; (watch = roster_at(page->n_watches));)
		page->watches[page->n_watches++] = describe_watch(call, watch);

	switch (request->scope) {
	case PCD__WATCH_REQUEST__SCOPE__NOTHING:
		return 0;
	case PCD__WATCH_REQUEST__SCOPE__EVERYTHING:
		return add_subjects(call, request->cursor, NULL, page);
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
	return of_job ? add_subjects(call, request->cursor, of_job, page) : 0;
}
