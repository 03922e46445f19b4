#include "libclient/papi/overflow.h"

#include <fcntl.h>
#include <sys/param.h>

#include "libclient/forward_private/forward_private.h"
#include "libclient/support/held_event.h"
#include "libclient/support/host_process.h"
#include "proto/text.h"

enum {
	PARTS_MAX = 4,  /* one for each kind of core */
	TOLERANCE = 20, /* one part in so many */
};

struct sampler {
	struct held_event event;
	volatile sig_atomic_t is_armed; /* the kernel has yet to stop it at an overflow */
};

struct overflow {
	int threshold;
	struct histogram *histogram;

	pid_t thread; /* that it is open on, or 0 */
	unsigned forks;
	size_t n_samplers;
	struct sampler samplers[PARTS_MAX];
};

#define FOR_EACH_SAMPLER(overflow)                                               \
	for (struct sampler *sampler = (overflow) ? (overflow)->samplers : NULL; \
	     sampler && sampler < (overflow)->samplers + (overflow)->n_samplers; sampler++)

/* The set that this thread last started with overflows, plus 1. */
static PC_THREAD_LOCAL int own_handle;

static void close_samplers(struct overflow *overflow)
{
	FOR_EACH_SAMPLER (overflow) {
		if (overflow->forks == papi_forks)
			pc_forward_release(sampler->event.id);
		if (held_event_is_intact(sampler->event))
			close(sampler->event.fd);
	}
	overflow->n_samplers = 0;
	overflow->thread = 0;
}

void overflow_free(struct overflow *overflow)
{
	if (!overflow)
		return;
	close_samplers(overflow);
	free(overflow->histogram);
	free(overflow);
}

/* Each refresh allows one more overflow, so there must never be two of them. */
static void resume(struct sampler *sampler)
{
	bool was_armed = sampler->is_armed;

	sampler->is_armed = true;
	if (held_event_is_intact(sampler->event))
		ioctl(sampler->event.fd, was_armed ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_REFRESH,
		      !was_armed);
}

static void *address_in(const ucontext_t *context)
{
#ifdef __x86_64__
	return (void *)context->uc_mcontext.gregs[REG_RIP]; // NOLINT(performance-no-int-to-ptr)
#else
	return (void *)context->uc_mcontext.pc; // NOLINT(performance-no-int-to-ptr)
#endif
}

static struct sampler *find_sampler(const struct eventset *set, int fd, size_t *ret_index)
{
	for (*ret_index = 0; set && *ret_index < set->count; ++*ret_index)
		FOR_EACH_SAMPLER (set->overflows[*ret_index])
			if (sampler->event.fd == fd)
				return sampler;
	return NULL;
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	int handle = own_handle - 1, saved_errno = errno;
	const struct eventset *set = handle >= 0 ? eventsets[handle] : NULL;
	size_t index;

	struct sampler *sampler = info->si_code > 0 ? find_sampler(set, info->si_fd, &index) : NULL;
	(void)signal;
	if (!set || !sampler)
		return;
	sampler->is_armed = false;
	if (!set->is_overflowing)
		return;

	if (set->overflows[index]->histogram)
		histogram_add(set->overflows[index]->histogram, address_in(context));
	else
		set->handler(handle, address_in(context), (long long)(1ULL << index), context);

	/* The handler may have stopped the set, and changed or destroyed it. */
	set = eventsets[handle];
	sampler = find_sampler(set, info->si_fd, &index);
	if (sampler && set->is_overflowing)
		resume(sampler);
	errno = saved_errno;
}

/* Returns the number of the event's parts, or a negative errno. */
static int open_sampler(struct overflow *overflow, const struct event *event)
{
	struct perf_event_attr attr = {
		.sample_period = (uint64_t)overflow->threshold,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	struct pc_forward_call call = { .attr = &attr,
		                        .attr_size = sizeof(attr),
		                        .tid = overflow->thread,
		                        .cpu = -1,
		                        .event = event->spelling,
		                        .part = (uint32_t)overflow->n_samplers };
	struct pc_forwarded answer = { 0 };

	int r = pc_forward_open(&call, &answer);
	if (r < 0 || answer.fd < 0)
		return r < 0 ? r : answer.fd;

	fcntl(answer.fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, overflow->thread });
	fcntl(answer.fd, F_SETSIG, OVERFLOW_SIGNAL);
	fcntl(answer.fd, F_SETFL, O_ASYNC);
	overflow->samplers[overflow->n_samplers++] =
		(struct sampler){ .event = { answer.fd, event_id_of(answer.fd) } };
	return (int)MIN(answer.n_parts, PARTS_MAX);
}

static bool is_open_here(struct overflow *overflow)
{
	bool is_open = overflow->thread == gettid() && overflow->forks == papi_forks;

	FOR_EACH_SAMPLER (overflow)
		is_open = is_open && held_event_is_intact(sampler->event);
	return is_open;
}

static int open_samplers(struct overflow *overflow, const struct event *event)
{
	int n_parts = 1;

	if (is_open_here(overflow))
		return PAPI_OK;
	close_samplers(overflow);
	overflow->thread = gettid();
	overflow->forks = papi_forks;
	while ((int)overflow->n_samplers < n_parts)
		n_parts = open_sampler(overflow, event);
	if (n_parts >= 0)
		return PAPI_OK;
	close_samplers(overflow);
	return papi_fail_loudly(n_parts == -EACCES ? PAPI_ENOSUPP : papi_code_of(n_parts),
	                        "%s cannot overflow: %s", pc_quote(event->name).text,
	                        pc_last_error());
}

static int check_event(const struct eventset *set, const struct event *event)
{
	const char *obstacle = NULL;

	if (set->tid != NOT_ATTACHED || set->cpu != NOT_ATTACHED || set->inherits ||
	    set->granularity != PAPI_GRN_THR)
		obstacle = "its event set counts more than the calling thread";
	else if (event->sde || event->needs.terms != 1)
		obstacle = "it is derived or software-defined; choose a single event of the CPU's";
	else if (event->needs.counters &&
	         !((event->domain ? event->domain : set->domain) & PAPI_DOM_USER))
		obstacle = "overflows come only in user mode, which its domain leaves out";
	return obstacle ? papi_fail_loudly(PAPI_EINVAL, "%s cannot overflow: %s",
	                                   pc_quote(event->name).text, obstacle)
	                : PAPI_OK;
}

int overflows_open(struct eventset *set)
{
	int r = PAPI_OK;

	for (size_t i = 0; r == PAPI_OK && i < set->count; i++)
		if (set->overflows[i] && (r = check_event(set, set->events[i])) == PAPI_OK)
			r = open_samplers(set->overflows[i], set->events[i]);
	return r;
}

void overflows_start(struct eventset *set, int handle)
{
	if (!overflows_state(set))
		return;
	own_handle = handle + 1;
	set->is_overflowing = true;
	for (size_t i = 0; i < set->count; i++)
		FOR_EACH_SAMPLER (set->overflows[i])
			resume(sampler);
}

static void stop_samplers(struct overflow *overflow, const struct event *event)
{
	uint64_t enabled_ns = 0, running_ns = 0, words[3];

	FOR_EACH_SAMPLER (overflow) {
		if (!held_event_is_intact(sampler->event)) {
			pc_warn(PC_TOPIC_VALUES,
			        "overflows of %s were missed, since the program has "
			        "closed the library's descriptor",
			        pc_quote(event->name).text);
		} else if (ioctl(sampler->event.fd, PERF_EVENT_IOC_DISABLE, 0) == 0 &&
		           read(sampler->event.fd, words, sizeof(words)) == sizeof(words)) {
			/* One for another kind of core stays enabled through the handlers. */
			enabled_ns = enabled_ns ? MIN(enabled_ns, words[1]) : words[1];
			running_ns += words[2];
		}
	}
	if (running_ns < enabled_ns - enabled_ns / TOLERANCE)
		pc_warn(PC_TOPIC_VALUES,
		        "overflows of %s were missed: they take one more counter, and had that for "
		        "only "
		        "%.0f%% of the time; count fewer events",
		        pc_quote(event->name).text,
		        100.0 * (double)running_ns / (double)enabled_ns);
}

/*
 * A signal that the program has blocked would leave its sampler looking armed. Once enabled again,
 * that would never stop, and its signals would pile up until they kill the process.
 */
static void take_pending_signals(const struct eventset *set)
{
	sigset_t signals;
	siginfo_t info;
	size_t index;

	sigemptyset(&signals);
	sigaddset(&signals, OVERFLOW_SIGNAL);
	while (sigtimedwait(&signals, &info, &(struct timespec){ 0 }) > 0) {
		struct sampler *sampler = find_sampler(set, info.si_fd, &index);

		if (sampler)
			sampler->is_armed = false;
	}
}

/* A forked child's descriptors are its parent's events. */
void overflows_stop(struct eventset *set)
{
	bool was_running = set->is_overflowing && set->forks == papi_forks;

	set->is_overflowing = false;
	if (!was_running)
		return;

	int saved_errno = errno;
	for (size_t i = 0; i < set->count; i++)
		stop_samplers(set->overflows[i], set->events[i]);
	take_pending_signals(set);
	errno = saved_errno;
}

int overflows_state(const struct eventset *set)
{
	int state = 0;

	for (size_t i = 0; i < set->count; i++)
		if (set->overflows[i])
			state |= PAPI_OVERFLOWING |
			         (set->overflows[i]->histogram ? PAPI_PROFILING : 0);
	return state;
}

PC_DEFINE_AUTO(struct overflow *, overflow_free)

/* The signal's handler stays for good, since a signal may still be on its way. */
int overflow_add(struct eventset *set, size_t index, int threshold, struct histogram **histogram)
{
	struct sigaction action = { .sa_sigaction = on_signal,
		                    .sa_flags = SA_SIGINFO | SA_RESTART };
	PC_AUTO(overflow_free) struct overflow *overflow = calloc(1, sizeof(*overflow));

	if (!overflow)
		return papi_fail(PAPI_ENOMEM);
	overflow->threshold = threshold;
	int r = check_event(set, set->events[index]);
	if (r == PAPI_OK)
		r = open_samplers(overflow, set->events[index]);
	if (r != PAPI_OK)
		return r;

	sigaction(OVERFLOW_SIGNAL, &action, NULL);
	overflow->histogram = PC_MOVE(*histogram);
	overflow_free(set->overflows[index]);
	set->overflows[index] = PC_MOVE(overflow);
	return PAPI_OK;
}
