#include "tests/workloads/soak/measure.h"

#include <inttypes.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>

#include "tests/workloads/known.h"
#include "tests/workloads/soak/ledger.h"

enum {
	DEPTH_MAX = 32,
	SHORT_CALLS_MAX = 200,
};

/* The calls that this thread has begun and the library has accepted, outermost first. */
struct stack {
	bool of_phases;
	size_t depth;
	struct call {
		unsigned id;
		char name[32];
	} calls[DEPTH_MAX];
};

static _Atomic unsigned last_id;
static _Thread_local struct stack regions, phases = { .of_phases = true };
static _Thread_local const char *library_call;

/* Only a cancellation's clean-up handlers can find a call unfinished. */
static void require_outside_library(void)
{
	if (library_call)
		broken("it was cancelled in %s", library_call);
}

static void enter_library(const char *call)
{
	require_outside_library();
	descriptors_hold();
	library_call = call;
	pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
}

static int leave_library(int result)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	if (state != PTHREAD_CANCEL_ENABLE)
		broken("%s left cancellation disabled", library_call);
	if (result < 0 && !*pc_last_error())
		broken("%s gave %d, and no message", library_call, result);
	library_call = NULL;
	descriptors_release();
	return result;
}

#define CALL(call) (enter_library(#call), leave_library(call))
#define CALL_VOID(call) (enter_library(#call), (call), leave_library(0))

void allow_cancellation(void)
{
	pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
	pthread_testcancel();
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
}

/* The last error as the key "error", with nothing in it that JSON would have to escape. */
static struct phrase error_key(int result)
{
	struct phrase text = phrase("%s: %.150s", strerror(-result), pc_last_error());

	for (char *at = text.text; (at = strpbrk(at, "\"\\\n"));)
		*at = '?';
	return phrase("\"error\": \"%s\"", result < 0 ? text.text : "");
}

/* Regions and phases */

/* Written first, since the process may end at any moment. No name is on a stack twice. */
static struct call announce(const struct stack *stack, const char *name)
{
	struct call call = { .id = ++last_id };
	char path[DEPTH_MAX * sizeof(call.name)] = "", *end = path;

	if (name)
		snprintf(call.name, sizeof(call.name), "%s", name);
	else if (choose(3))
		snprintf(call.name, sizeof(call.name), "single-%d-%u", getpid(), call.id);
	else
		snprintf(call.name, sizeof(call.name), "shared-%zu-%u", stack->depth, choose(3));

	for (size_t i = 0; i < stack->depth; i++)
		end = stpcpy(stpcpy(end, stack->calls[i].name), "/");
	ledger_write("begin", "\"id\": %u, \"phase\": %s, \"path\": \"%s%s\"", call.id,
	             stack->of_phases ? "true" : "false", path, call.name);
	return call;
}

static bool begin(struct stack *stack, const struct call *call)
{
	int r = stack->of_phases ? CALL(pc_phase_begin(call->name))
	                         : CALL(pc_region_begin(call->name));

	if (r < 0) {
		ledger_write("refused", "\"id\": %u, %s", call->id, error_key(r).text);
		return false;
	}
	REQUIRE(stack->depth < DEPTH_MAX);
	stack->calls[stack->depth++] = *call;
	return true;
}

static void unwind(struct stack *stack, size_t depth, const char *fate)
{
	while (stack->depth > depth)
		ledger_write(fate, "\"id\": %u", stack->calls[--stack->depth].id);
}

/* After a jump, the program cannot know whether a region inside this one is still open. */
static void measure_call(struct stack *stack, const char *name, body_function *body, bool jumps)
{
	struct call call = announce(stack, name);
	struct bounds bounds = bounds_before_begin(stack->of_phases ? REACH_PROCESS : REACH_THREAD);
	size_t depth = stack->depth;

	if (!begin(stack, &call)) {
		/* With no region around it, nothing would clear up after a jump. */
		if (!jumps)
			body();
		return;
	}
	bounds_after_begin(&bounds);
	body();
	bounds_before_end(&bounds);

	int r = stack->of_phases ? CALL(pc_phase_end(call.name)) : CALL(pc_region_end(call.name));
	struct phrase keys = bounds_after_end(&bounds);
	int expected = stack->depth > depth + 1 ? -EINVAL : 0;

	if (r != expected && !(jumps && r == -EINVAL))
		broken("the end of %s gave %d, not %d: %s", call.name, r, expected,
		       pc_last_error());
	unwind(stack, depth + 1, "abandoned");
	stack->depth = depth;
	ledger_write("finished", "\"id\": %u, %s", call.id, keys.text);
}

void measure_region(const char *name, body_function *body)
{
	measure_call(&regions, name, body, false);
}

void measure_phase(const char *name, body_function *body)
{
	measure_call(&phases, name, body, false);
}

void measure_region_without_end(body_function *body)
{
	if (regions.depth && regions.depth < DEPTH_MAX / 2) {
		struct call call = announce(&regions, NULL);

		begin(&regions, &call);
	}
	body();
}

void measure_leave_thread(void)
{
	require_outside_library();
	unwind(&regions, 0, "open");
}

void measure_start_process(void)
{
	regions.depth = phases.depth = 0;
}

/* Jumps */

static _Thread_local sigjmp_buf landing;
static _Thread_local volatile unsigned n_begun, n_touched, n_finished;

static void jump(int signal)
{
	(void)signal;
	siglongjmp(landing, 1);
}

/* Each call takes one page fault, so that the signal mostly comes while the library runs. */
static void make_short_calls(timer_t timer, volatile char *pages)
{
	struct itimerspec soon = { .it_value.tv_nsec = 1000L * (5 + choose(200)) };

	if (sigsetjmp(landing, true))
		return;
	timer_settime(timer, 0, &soon, NULL);
	while (n_finished < SHORT_CALLS_MAX) {
		REQUIRE(pc_region_begin("short") == 0);
		n_begun++;
		pages[n_touched * (size_t)getpagesize()] = 1;
		n_touched++;
		REQUIRE(pc_region_end("short") == 0);
		n_finished++;
	}
	/* The signal may be pending already, and is then delivered as this returns. */
	timer_settime(timer, 0, &(struct itimerspec){ 0 }, NULL);
}

static void call_until_jump(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1 };
	struct call call = announce(&regions, "short");
	struct bounds bounds = bounds_before_begin(REACH_THREAD);
	char *pages = fresh_pages(SHORT_CALLS_MAX);
	timer_t timer;

	event._sigev_un._tid = gettid();
	signal(SIGUSR1, jump);
	REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
	n_begun = n_touched = n_finished = 0;

	enter_library("a region call that a handler jumped out of");
	make_short_calls(timer, pages);
	leave_library(0);

	note_jump();
	note_work(n_touched);
	ledger_write("jumped", "\"id\": %u, \"begun\": %u, \"finished\": %u, %s", call.id, n_begun,
	             n_finished, bounds_after_end(&bounds).text);
	timer_delete(timer);
	munmap(pages, SHORT_CALLS_MAX * (size_t)getpagesize());
}

void measure_until_jump(void)
{
	measure_call(&regions, phrase("jump-%d-%u", getpid(), ++last_id).text, call_until_jump,
	             true);
}

/* Counter sets and sessions */

/* Returns whether there is a value, and it is exact. */
static bool note_value(const char *source, int result, const struct pc_reading *reading,
                       const struct bounds *bounds)
{
	static const char *const statuses[] = { "exact", "estimated", "partial", "not-counted" };
	struct phrase keys = bounds_after_end(bounds);

	if (result < 0) {
		ledger_write("failed", "\"source\": \"%s\", %s, %s", source, error_key(result).text,
		             keys.text);
		return false;
	}

	const struct pc_value *value = pc_reading_value(reading, 0);
	REQUIRE(pc_reading_size(reading) == 1 && strcmp(value->event, "page-faults") == 0);
	ledger_write("value",
	             "\"source\": \"%s\", \"value\": %" PRId64
	             ", \"status\": \"%s\", \"reason\": %s, %s",
	             source, value->count, statuses[value->status],
	             *value->reason ? "true" : "false", keys.text);
	return value->status == PC_EXACT;
}

/* These also run when the thread is cancelled, so that its handles do not use up the quota. */

static void close_set(void *set)
{
	CALL_VOID(pc_set_close(set));
}

static void free_session(void *session)
{
	CALL_VOID(pc_session_free(session));
}

static void run_holding(body_function *body, void (*release)(void *), void *handle)
{
	pthread_cleanup_push(release, handle);
	body();
	pthread_cleanup_pop(false);
}

bool measure_set(enum pc_scope scope, body_function *body)
{
	const char *source = scope == PC_SCOPE_THREAD ? "thread's set" : "process's set";
	struct bounds bounds =
		bounds_before_begin(scope == PC_SCOPE_THREAD ? REACH_THREAD : REACH_PROCESS);
	const struct pc_reading *reading = NULL;
	struct pc_set *set = NULL;
	bool is_exact = false;

	int r = CALL(pc_set_open("page-faults", scope, &set));
	if (r == 0)
		r = CALL(pc_set_start(set));
	if (r < 0)
		note_value(source, r, NULL, &bounds);
	bounds_after_begin(&bounds);

	for (unsigned left = 1 + choose(2); r == 0 && left--;) {
		run_holding(body, close_set, set);
		bounds_before_end(&bounds);
		r = left ? CALL(pc_set_read(set, &reading)) : CALL(pc_set_stop(set, &reading));
		is_exact = note_value(source, r, reading, &bounds);
	}
	close_set(set);
	return is_exact;
}

void measure_lent_set(void (*action)(struct pc_set *set))
{
	struct pc_set *set = NULL;

	if (CALL(pc_set_open("page-faults", PC_SCOPE_THREAD, &set)) == 0)
		CALL(pc_set_start(set));
	action(set);
	close_set(set);
}

static struct pc_session *start_session(enum reach reach, struct bounds *ret_bounds)
{
	struct pc_session_options options = {
		.size = sizeof(options),
		.events = "page-faults",
		.target = reach == REACH_THREAD ? PC_TARGET_THREAD : PC_TARGET_PROCESS,
	};
	struct pc_session *session = NULL;

	*ret_bounds = bounds_before_begin(reach);
	int r = CALL(pc_session_start(&options, &session));
	if (r < 0)
		note_value("session", r, NULL, ret_bounds);
	bounds_after_begin(ret_bounds);
	return session;
}

static int read_session(int (*take)(struct pc_session *, struct pc_reading **),
                        struct pc_session *session, struct bounds *bounds)
{
	struct pc_reading *reading = NULL;

	bounds_before_end(bounds);
	int r = CALL(take(session, &reading));
	note_value("session", r, reading, bounds);
	pc_reading_free(reading);
	return r;
}

void measure_session(body_function *body)
{
	struct bounds bounds;
	struct pc_session *session =
		start_session(choose(2) ? REACH_THREAD : REACH_CHILDREN, &bounds);

	if (!session)
		return;
	run_holding(body, free_session, session);
	if (choose(2)) {
		/* A read that failed must not spoil the next. */
		read_session(pc_session_read, session, &bounds);
	} else {
		/* The new count begins during the reset, and what upset the old one still may. */
		struct bounds next = bounds_before_begin(bounds.reach);

		next.upsets_before = bounds.upsets_before;
		next.forks_before = bounds.forks_before;
		if (read_session(pc_session_reset, session, &bounds) == 0)
			bounds = next;
		bounds_after_begin(&bounds);
	}
	run_holding(body, free_session, session);
	read_session(pc_session_stop, session, &bounds);
	free_session(session);
}

/* If the other thread left a reply unread, the value here is an old one, and too small. */
void measure_lent_session(void (*body)(struct pc_session *session))
{
	struct bounds bounds;
	struct pc_session *session = start_session(REACH_CHILDREN, &bounds);

	if (!session)
		return;
	body(session);
	work();
	read_session(pc_session_read, session, &bounds);
	free_session(session);
}

void read_lent_session(struct pc_session *session)
{
	CALL(pc_session_read(session, NULL));
}
