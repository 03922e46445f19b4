#include "daemon/watches/watch.h"

#include <malloc.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "daemon/counting/mux_input.h"
#include "daemon/log.h"
#include "daemon/loop.h"
#include "daemon/sessions/evlist_parse.h"
#include "daemon/watches/cgroup_tracker.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	RETRY_MS = 100, /* so that one round of tries serves many cgroups that go together */
};

static struct watch_target *by_id;
static uint64_t last_id;
static size_t n_finished;
static bool is_unsorted; /* the finished, just after a restart */

/* A watch target is in at most one of these. Each has the oldest first. */
static struct watch_target *to_review, *refused, *finished;
static struct event *review_timer, *expiry_timer, *retry_timer;

static watch_target_observer *observer;

void watches_observe(watch_target_observer *callback)
{
	observer = callback;
}

void watches_announce(struct watch_target *watched, const struct interval *interval)
{
	if (observer)
		observer(watched, interval, false);
}

static void enqueue(struct watch_target *watched, struct watch_target **queue)
{
	if (watched->queue == queue)
		return;
	if (watched->queue)
		DL_DELETE(*watched->queue, watched);
	watched->queue = queue;
	if (queue)
		DL_APPEND(*queue, watched);
	if (queue == &to_review)
		loop_arm(review_timer, 0);
}

static void recount(const struct watch_target *watched, enum watch_target_state before)
{
	watched->watch->n_in_state[before]--;
	watched->watch->n_in_state[watched->state]++;
	n_finished += (watched->state == WATCH_TARGET_FINISHED) - (before == WATCH_TARGET_FINISHED);
}

static void drop(struct watch_target *watched)
{
	if (observer)
		observer(watched, NULL, true);
	enqueue(watched, NULL);
	watched->watch->n_in_state[watched->state]--;
	n_finished -= watched->state == WATCH_TARGET_FINISHED;
	HASH_DELETE(by_id, by_id, watched);
	HASH_DELETE(by_path, watched->watch->by_path, watched);
	watch_target_free(watched);
}

static void note_failure(struct watch *watch)
{
	free(watch->failure);
	watch->failure = strdup(pc_error_message());
	log_limited(LOG_WARNING, "watch %s: %s", watch->config.name, pc_error_message());
}

static void review(struct watch_target *watched)
{
	enum watch_target_state before = watched->state;

	if (before == WATCH_TARGET_FINISHED)
		return;
	int r = watch_target_review(watched, watched->queue == &to_review);
	watched->reviewed_ns = pc_now_ns();

	/* It has gone already, and the cgroup tracker is about to say so. */
	if (r == -ESRCH && before == WATCH_TARGET_NEW)
		watched->state = WATCH_TARGET_NEW;
	recount(watched, before);
	enqueue(watched, r < 0 ? &refused : NULL);
	if (watched->state != before)
		watches_announce(watched, NULL);

	if (watched->state == WATCH_TARGET_REFUSED && before != WATCH_TARGET_REFUSED) {
		watched->watch->refusals++;
		pc_error_set("%s '%s' is refused: %s", watched->cpu < 0 ? "cgroup" : "CPU",
		             pc_quote(watched->path).text, pc_error_message());
		note_failure(watched->watch);
	}
}

/* A partition beside a cgroup can change its cpuset, with no notice to the cgroup tracker. */
void watches_review_if_due(struct watch_target *watched)
{
	if (watched->queue == &to_review || pc_now_ns() > watched->reviewed_ns + 60 * PC_NS_PER_S)
		review(watched);
	watch_target_refresh_owner(watched);
}

static void on_review(int fd, short what, void *data)
{
	uint64_t deadline_ns = pc_now_ns() + PC_NS_PER_MS;

	(void)fd, (void)what, (void)data;
	while (to_review && pc_now_ns() < deadline_ns)
		review(to_review);
	if (to_review)
		loop_arm(review_timer, 0);
}

static int by_finish(const struct watch_target *a, const struct watch_target *b)
{
	return (a->finished_ns > b->finished_ns) - (a->finished_ns < b->finished_ns);
}

static void on_expiry(int fd, short what, void *data)
{
	uint64_t retention_ns = config.retention_s * PC_NS_PER_S, now_ns = pc_now_ns();

	(void)fd, (void)what, (void)data;
	if (is_unsorted)
		DL_SORT(finished, by_finish);
	is_unsorted = false;
	while (finished && finished->finished_ns + retention_ns <= now_ns)
		drop(finished);

	/* Those that finished together go together. */
	if (finished)
		loop_arm(expiry_timer,
		         MAX(finished->finished_ns + retention_ns - now_ns, PC_NS_PER_S / 2));
	malloc_trim(0);
}

static struct watch_target *find(const struct watch *watch, const char *path)
{
	struct watch_target *watched;

	HASH_FIND(by_path, watch->by_path, path, strlen(path), watched);
	return watched;
}

static void add(struct watch *watch, const char *path, int cpu)
{
	struct watch_target *watched = watch_target_new(watch->evlist, path, cpu);

	if (!watched) {
		pc_fail_no_memory();
		note_failure(watch);
		watch->refusals++;
		return;
	}
	watched->id = ++last_id;
	watched->watch = watch;
	watch->n_in_state[watched->state]++;
	HASH_ADD(by_id, by_id, id, sizeof(watched->id), watched);
	HASH_ADD_KEYPTR(by_path, watch->by_path, watched->path, strlen(path), watched);
	enqueue(watched, &to_review);
}

static void on_found(void *watch, const char *path)
{
	struct watch_target *watched = find(watch, path);

	if (!watched) {
		add(watch, path, -1);
		return;
	}

	enum watch_target_state before = watched->state;
	watched->state = WATCH_TARGET_NEW;
	watched->owner = PC_NO_OWNER;
	recount(watched, before);
	enqueue(watched, &to_review);
}

static void on_gone(void *watch, const char *path)
{
	struct watch_target *watched = find(watch, path);

	if (!watched)
		return;
	enum watch_target_state before = watched->state;
	watch_target_finish(watched);
	recount(watched, before);
	enqueue(watched, &finished);
	watches_announce(watched, NULL);

	if (n_finished > WATCH_FINISHED_MAX)
		drop(finished);
	if (!evtimer_pending(expiry_timer, NULL))
		loop_arm(expiry_timer, config.retention_s * PC_NS_PER_S);
	if (before == WATCH_TARGET_COUNTING && refused && !evtimer_pending(retry_timer, NULL))
		loop_arm(retry_timer, RETRY_MS * PC_NS_PER_MS);
}

static void on_retry(int fd, short what, void *data)
{
	(void)fd, (void)what, (void)data;
	while (refused)
		enqueue(refused, &to_review);
}

static void on_missed(void *data, const char *path)
{
	struct watch *watch = data;
	struct watch_target *watched = path ? find(watch, path) : NULL;

	if (watched && watched->state != WATCH_TARGET_FINISHED) {
		closed_totals_mark_partial(watched->closed_totals, REASON_GONE_UNSEEN);
	} else if (path) {
		on_found(watch, path);
		on_gone(watch, path);
	} else {
		for (watched = watch->by_path; watched; watched = watched->by_path.next)
			watch_target_note_unwatched_time(watched);
	}
}

struct watch_target *watch_recall(struct watch *watch, const char *path, uint64_t finished_ns)
{
	struct watch_target *watched = find(watch, path);

	if (watched || !watch->tracker || n_finished >= WATCH_FINISHED_MAX)
		return watched;
	add(watch, path, -1);
	if (!(watched = find(watch, path)))
		return NULL;
	watched->state = WATCH_TARGET_FINISHED;
	watched->finished_ns = finished_ns ? finished_ns : pc_now_ns();
	recount(watched, WATCH_TARGET_NEW);
	enqueue(watched, &finished);
	loop_arm(expiry_timer, 0);
	is_unsorted = true;
	return watched;
}

static void on_cpuset_changed(void *watch, const char *path)
{
	struct watch_target *watched = find(watch, path);

	if (watched && watched->state != WATCH_TARGET_FINISHED)
		enqueue(watched, &to_review);
}

void watches_review_all(void)
{
	for (struct watch_target *watched = by_id; watched; watched = watches_target_after(watched))
		if (watched->state != WATCH_TARGET_FINISHED)
			enqueue(watched, &to_review);
	if (finished)
		loop_arm(expiry_timer, 0);
}

static int add_cpus(struct watch *watch)
{
	struct pc_cpuset present, wanted;
	char name[16];

	int r = pc_cpuset_present(&present);
	if (r < 0)
		return r;
	if (pc_cpuset_parse(watch->config.cpus, &wanted) < 0)
		wanted = present;
	for (int cpu = -1; (cpu = pc_cpuset_next(&wanted, cpu)) >= 0;) {
		snprintf(name, sizeof(name), "%d", cpu);
		if (pc_cpuset_has(&present, cpu))
			add(watch, name, cpu);
	}
	return 0;
}

void watch_start(struct watch *watch)
{
	static const struct cgroup_tracker_calls calls = { on_found, on_gone, on_cpuset_changed,
		                                           on_missed, NULL };
	const struct evlist *evlist = watch->evlist;
	const char *name = watch->config.name;
	int r;

	if (watch->tracker)
		cgroup_tracker_look_again(watch->tracker);
	if (watch->tracker || watch->by_path)
		return;

	if (*evlist->missing)
		log_line(LOG_WARNING, "watch %s leaves out %s: %s", name, evlist->missing,
		         evlist->missing_reason);
	if (!evlist->open_list.n_events)
		r = pc_fail(-EOPNOTSUPP, "this machine can count none of its events");
	else if (*watch->config.cpus)
		r = add_cpus(watch);
	else
		r = cgroup_tracker_start(watch->config.cgroups, &calls, watch, &watch->tracker);

	if (r < 0)
		note_failure(watch);
	else if (!watch->by_path)
		log_line(LOG_NOTICE, "watch %s matches nothing yet", name);
}

void watch_free(struct watch *watch)
{
	if (!watch)
		return;
	cgroup_tracker_free(watch->tracker);
	for (struct watch_target *watched = watch->by_path, *next; watched; watched = next) {
		next = watched->by_path.next;
		drop(watched);
	}
	evlist_free(watch->evlist);
	free(watch->failure);
	free(watch);
}

int watch_new(const struct watch_config *wanted, struct watch **ret)
{
	PC_AUTO(target_free) struct target *target = NULL;
	struct watch *watch = *ret = calloc(1, sizeof(*watch));

	int r = watch ? target_new_cpus(NULL, &target) : pc_fail_no_memory();
	if (r != 0)
		return r;
	watch->config = *wanted;
	if (*wanted->cgroups)
		target->kind = TARGET_CGROUP;
	else
		pc_cpuset_parse(wanted->cpus, &target->cpus);
	return evlist_parse_available(&watcher, target, wanted->events, wanted->metrics,
	                              &watch->evlist);
}

static bool is_same_sum(const struct resolved_event *a, const struct resolved_event *b)
{
	if (a->n_terms != b->n_terms)
		return false;
	for (size_t i = 0; i < a->n_terms; i++)
		if (a->weights[i] != b->weights[i] || a->terms[i].type != b->terms[i].type ||
		    memcmp(a->terms[i].config, b->terms[i].config, sizeof(a->terms[i].config)) != 0)
			return false;
	return a->only_on == b->only_on;
}

bool watch_is_up_to_date(const struct watch *watch)
{
	enum target_kind kind = *watch->config.cgroups ? TARGET_CGROUP : TARGET_CPUS;
	struct listed_events listing;
	struct resolved_event now;

	for (size_t i = 0; i < watch->evlist->count; i++) {
		const struct evsel *event = &watch->evlist->events[i];

		if (listed_events_parse(event->spelling, &listing) < 0 ||
		    resolve_event_untried(kind, listing.events, &now) < 0 ||
		    !is_same_sum(&event->resolved, &now))
			return false;
	}
	return true;
}

const char *watch_problem(const struct watch *watch)
{
	if (watch->tracker && cgroup_tracker_problem(watch->tracker))
		return cgroup_tracker_problem(watch->tracker);
	return watch->n_in_state[WATCH_TARGET_REFUSED] || (!watch->tracker && !watch->by_path)
	               ? watch->failure
	               : NULL;
}

struct watch_target *watches_target_from(uint64_t id)
{
	struct watch_target *watched;

	HASH_FIND(by_id, by_id, &id, sizeof(id), watched);
	if (!watched)
		for (watched = by_id; watched && watched->id < id;)
			watched = watches_target_after(watched);
	return watched;
}

struct watch_target *watches_target_after(const struct watch_target *watched)
{
	return watched->by_id.next;
}

int watches_open(void)
{
	review_timer = evtimer_new(loop, on_review, NULL);
	expiry_timer = evtimer_new(loop, on_expiry, NULL);
	retry_timer = evtimer_new(loop, on_retry, NULL);
	return review_timer && expiry_timer && retry_timer ? 0 : pc_fail_no_memory();
}

void watches_close(void)
{
	loop_forget(PC_MOVE(review_timer));
	loop_forget(PC_MOVE(expiry_timer));
	loop_forget(PC_MOVE(retry_timer));
}
