#include "daemon/watches/watch.h"

#include <malloc.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "daemon/counting/mux_input.h"
#include "daemon/log.h"
#include "daemon/loop.h"
#include "daemon/sessions/evlist_parse.h"
#include "daemon/watches/scout.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	RETRY_MS = 100, /* so that one round of tries serves many cgroups that go together */
};

static struct subject *by_id;
static uint64_t last_id;
static size_t n_finished;
static bool is_unsorted; /* the finished, just after a restart */

/* A subject is in at most one of these. Each has the oldest first. */
static struct subject *to_review, *refused, *finished;
static struct event *review_timer, *expiry_timer, *retry_timer;

static subject_observer *observer;

void watches_observe(subject_observer *callback)
{
	observer = callback;
}

void watches_announce(struct subject *subject, const struct interval *interval)
{
	if (observer)
		observer(subject, interval, false);
}

static void enqueue(struct subject *subject, struct subject **queue)
{
	if (subject->queue == queue)
		return;
	if (subject->queue)
		DL_DELETE(*subject->queue, subject);
	subject->queue = queue;
	if (queue)
		DL_APPEND(*queue, subject);
	if (queue == &to_review)
		loop_arm(review_timer, 0);
}

static void recount(const struct subject *subject, enum subject_state before)
{
	subject->watch->n_in_state[before]--;
	subject->watch->n_in_state[subject->state]++;
	n_finished += (subject->state == SUBJECT_FINISHED) - (before == SUBJECT_FINISHED);
}

static void drop(struct subject *subject)
{
	if (observer)
		observer(subject, NULL, true);
	enqueue(subject, NULL);
	subject->watch->n_in_state[subject->state]--;
	n_finished -= subject->state == SUBJECT_FINISHED;
	HASH_DELETE(by_id, by_id, subject);
	HASH_DELETE(by_path, subject->watch->by_path, subject);
	subject_free(subject);
}

static void note_failure(struct watch *watch)
{
	free(watch->failure);
	watch->failure = strdup(pc_error_message());
	log_limited(LOG_WARNING, "watch %s: %s", watch->config.name, pc_error_message());
}

static void review(struct subject *subject)
{
	enum subject_state before = subject->state;

	if (before == SUBJECT_FINISHED)
		return;
	int r = subject_review(subject, subject->queue == &to_review);
	subject->reviewed_ns = pc_now_ns();

	/* It has gone already, and the scout is about to say so. */
	if (r == -ESRCH && before == SUBJECT_NEW)
		subject->state = SUBJECT_NEW;
	recount(subject, before);
	enqueue(subject, r < 0 ? &refused : NULL);
	if (subject->state != before)
		watches_announce(subject, NULL);

	if (subject->state == SUBJECT_REFUSED && before != SUBJECT_REFUSED) {
		subject->watch->refusals++;
		pc_error_set("%s '%s' is refused: %s", subject->cpu < 0 ? "cgroup" : "CPU",
		             pc_quote(subject->path).text, pc_error_message());
		note_failure(subject->watch);
	}
}

/* A partition beside a cgroup can change its cpuset, with no notice to the scout. */
void watches_review_if_due(struct subject *subject)
{
	if (subject->queue == &to_review || pc_now_ns() > subject->reviewed_ns + 60 * PC_NS_PER_S)
		review(subject);
	subject_owner(subject);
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

static int by_finish(const struct subject *a, const struct subject *b)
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

static struct subject *find(const struct watch *watch, const char *path)
{
	struct subject *subject;

	HASH_FIND(by_path, watch->by_path, path, strlen(path), subject);
	return subject;
}

static void add(struct watch *watch, const char *path, int cpu)
{
	struct subject *subject = subject_new(watch->evlist, path, cpu);

	if (!subject) {
		pc_fail_no_memory();
		note_failure(watch);
		watch->refusals++;
		return;
	}
	subject->id = ++last_id;
	subject->watch = watch;
	watch->n_in_state[subject->state]++;
	HASH_ADD(by_id, by_id, id, sizeof(subject->id), subject);
	HASH_ADD_KEYPTR(by_path, watch->by_path, subject->path, strlen(path), subject);
	enqueue(subject, &to_review);
}

static void on_found(void *watch, const char *path)
{
	struct subject *subject = find(watch, path);

	if (!subject) {
		add(watch, path, -1);
		return;
	}

	enum subject_state before = subject->state;
	subject->state = SUBJECT_NEW;
	subject->owner = PC_NO_OWNER;
	recount(subject, before);
	enqueue(subject, &to_review);
}

static void on_gone(void *watch, const char *path)
{
	struct subject *subject = find(watch, path);

	if (!subject)
		return;
	enum subject_state before = subject->state;
	subject_finish(subject);
	recount(subject, before);
	enqueue(subject, &finished);
	watches_announce(subject, NULL);

	if (n_finished > WATCH_FINISHED_MAX)
		drop(finished);
	if (!evtimer_pending(expiry_timer, NULL))
		loop_arm(expiry_timer, config.retention_s * PC_NS_PER_S);
	if (before == SUBJECT_COUNTING && refused && !evtimer_pending(retry_timer, NULL))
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
	struct subject *subject = path ? find(watch, path) : NULL;

	if (subject && subject->state != SUBJECT_FINISHED) {
		closed_totals_mark_partial(subject->closed_totals, REASON_GONE_UNSEEN);
	} else if (path) {
		on_found(watch, path);
		on_gone(watch, path);
	} else {
		for (subject = watch->by_path; subject; subject = subject->by_path.next)
			subject_note_unwatched_time(subject);
	}
}

struct subject *watch_recall(struct watch *watch, const char *path, uint64_t finished_ns)
{
	struct subject *subject = find(watch, path);

	if (subject || !watch->scout || n_finished >= WATCH_FINISHED_MAX)
		return subject;
	add(watch, path, -1);
	if (!(subject = find(watch, path)))
		return NULL;
	subject->state = SUBJECT_FINISHED;
	subject->finished_ns = finished_ns ? finished_ns : pc_now_ns();
	recount(subject, SUBJECT_NEW);
	enqueue(subject, &finished);
	loop_arm(expiry_timer, 0);
	is_unsorted = true;
	return subject;
}

static void on_cpuset_changed(void *data, const char *path)
{
	struct watch *watch = data;
	struct subject *only = watch->config.cgroups[strcspn(watch->config.cgroups, ",")]
	                               ? NULL
	                               : find(watch, path);

	/* With one pattern, no match lies beneath another. */
	for (struct subject *subject = only ? only : watch->by_path; subject;
	     subject = only ? NULL : subject->by_path.next)
		if (subject->state != SUBJECT_FINISHED &&
		    cgroup_holds(*path ? path : NULL, subject->path))
			enqueue(subject, &to_review);
}

void watches_review_all(void)
{
	for (struct subject *subject = by_id; subject; subject = watches_subject_after(subject))
		if (subject->state != SUBJECT_FINISHED)
			enqueue(subject, &to_review);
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
	static const struct scout_calls calls = { on_found, on_gone, on_cpuset_changed, on_missed };
	const struct evlist *evlist = watch->evlist;
	const char *name = watch->config.name;
	int r;

	if (watch->scout)
		scout_look_again(watch->scout);
	if (watch->scout || watch->by_path)
		return;

	if (*evlist->missing)
		log_line(LOG_WARNING, "watch %s leaves out %s: %s", name, evlist->missing,
		         evlist->missing_reason);
	if (!evlist->open_list.n_events)
		r = pc_fail(-EOPNOTSUPP, "this machine can count none of its events");
	else if (*watch->config.cpus)
		r = add_cpus(watch);
	else
		r = scout_start(watch->config.cgroups, &calls, watch, &watch->scout);

	if (r < 0)
		note_failure(watch);
	else if (!watch->by_path)
		log_line(LOG_NOTICE, "watch %s matches nothing yet", name);
}

void watch_free(struct watch *watch)
{
	if (!watch)
		return;
	scout_free(watch->scout);
	for (struct subject *subject = watch->by_path, *next; subject; subject = next) {
		next = subject->by_path.next;
		drop(subject);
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
	return evlist_parse_available(&watcher, target, wanted->events, &watch->evlist);
}

const char *watch_problem(const struct watch *watch)
{
	if (watch->scout && scout_problem(watch->scout))
		return scout_problem(watch->scout);
	return watch->n_in_state[SUBJECT_REFUSED] || (!watch->scout && !watch->by_path)
	               ? watch->failure
	               : NULL;
}

struct subject *watches_subject_from(uint64_t id)
{
	struct subject *subject;

	HASH_FIND(by_id, by_id, &id, sizeof(id), subject);
	if (!subject)
		for (subject = by_id; subject && subject->id < id;)
			subject = watches_subject_after(subject);
	return subject;
}

struct subject *watches_subject_after(const struct subject *subject)
{
	return subject->by_id.next;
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
