#include "daemon/sampling/samplers.h"

#include <sys/ioctl.h>
#include <sys/param.h>

#include "daemon/counting/core_pmu.h"
#include "daemon/counting/mux.h"
#include "daemon/counting/opener_client.h"
#include "daemon/counting/procfs.h"
#include "daemon/fiber.h"
#include "daemon/sessions/counter_overlap.h"
#include "proto/error.h"

enum {
	KERNEL_EVENT_SIZE = 2048,
};

static int join_ring(const struct samplers *samplers, struct ring *ring, int fd)
{
	int r = ring_join(ring, fd, ring->size, samplers->on_filling, ring);

	if (r == -EDQUOT)
		return pc_fail(r,
		               "pcd cannot lock %zu bytes for each CPU's samples (%m); lower the "
		               "rate, or raise its RLIMIT_MEMLOCK",
		               ring->size);
	return r;
}

static void close_events(void *data)
{
	struct samplers *samplers = data;

	while (samplers->n_rings) {
		ring_close(&samplers->rings[--samplers->n_rings]);
		fiber_yield();
	}
	while (samplers->n_fds) {
		close(samplers->fds[--samplers->n_fds]);
		fiber_yield();
	}
	free(PC_MOVE(samplers->rings));
	free(PC_MOVE(samplers->fds));
	charge_release(&samplers->charge);
}

void samplers_close(struct samplers *samplers)
{
	struct samplers *closing = samplers->n_fds ? malloc(sizeof(*closing)) : NULL;

	sampler_demand_free(PC_MOVE(samplers->demand));
	mux_replan();
	if (!closing) {
		close_events(samplers);
		return;
	}
	*closing = *samplers;
	*samplers = (struct samplers){ .may_miss_threads = closing->may_miss_threads,
		                       .coverage = closing->coverage };
	fiber_start(close_events, free, closing);
}

bool samplers_measure_coverage(struct samplers *samplers, uint64_t deadline_ns)
{
	return !samplers->demand || sampler_coverage_measure(&samplers->coverage, samplers->fds,
	                                                     samplers->n_fds, deadline_ns);
}

static size_t events_per_thread(const struct samplers *samplers)
{
	return samplers->n_rings + samplers->takes_counter;
}

static int charge_events(struct samplers *samplers, size_t n_events)
{
	return charge_set(&samplers->charge, RESOURCE_MEMORY,
	                  n_events * KERNEL_EVENT_SIZE + samplers->ring_bytes);
}

int samplers_charge_threads(struct samplers *samplers, size_t n_threads)
{
	return charge_events(samplers,
	                     MAX(samplers->n_fds, n_threads * events_per_thread(samplers)));
}

unsigned samplers_pass_of(const struct samplers *samplers, uint64_t event_id)
{
	unsigned pass = 0;

	while (pass < samplers->n_passes && event_id > samplers->last_ids[pass])
		pass++;
	return pass;
}

static int plan_rings(struct samplers *samplers, const struct sampling *sampling)
{
	struct pc_cpuset online;

	int r = pc_cpuset_online(&online);
	if (r < 0)
		return r;
	if (!(samplers->rings = calloc(pc_cpuset_count(&online), sizeof(*samplers->rings))))
		return pc_fail_no_memory();

	const struct pc_cpuset *expected = sampling->cpus ? sampling->cpus : &online;
	size_t n_expected = pc_cpuset_count_common(expected, &online);
	samplers->plan = ring_plan_make((struct ring_needs){
		.rate = sampling->rate,
		.copies_stacks = sampling->copies_stacks,
		.stack_size = sampling->stack_size,
		.n_expected = n_expected,
		.n_other = pc_cpuset_count(&online) - n_expected,
		.spare = sampling->spare_bytes,
		.share = sampling->share_bytes,
	});

	for (int cpu = -1; (cpu = pc_cpuset_next(&online, cpu)) >= 0;) {
		size_t size = pc_cpuset_has(expected, cpu) ? samplers->plan.expected_size
		                                           : samplers->plan.other_size;

		samplers->rings[samplers->n_rings++] = (struct ring){
			.cpu = cpu,
			.size = size,
			.sample_size = samplers->plan.sample_size,
		};
		samplers->ring_bytes += size;
	}
	return 0;
}

static int reserve(struct samplers *samplers, size_t n_threads)
{
	size_t n_fds = samplers->n_fds + n_threads * events_per_thread(samplers);

	int r = charge_set(&samplers->charge, RESOURCE_DESCRIPTORS, n_fds);
	if (r == 0)
		r = charge_events(samplers, n_fds);
	if (r < 0)
		return r;

	int *grown = reallocarray(samplers->fds, n_fds + 1, sizeof(*grown));
	if (!grown)
		return pc_fail_no_memory();
	samplers->fds = grown;
	return 0;
}

static bool is_of_thread(const struct sampling *sampling)
{
	return sampling->target->kind == TARGET_THREAD;
}

static uint32_t flags_of(const struct sampling *sampling)
{
	return (sampling->on_exec ? OPEN_ON_EXEC : 0) | (is_of_thread(sampling) ? 0 : OPEN_INHERIT);
}

/* Opens a thread's events on as many CPUs in a row as one request holds. Returns how many. */
static int open_run(struct samplers *samplers, const struct sampling *sampling, pid_t tid,
                    size_t first)
{
	struct ring *rings = samplers->rings + first;
	struct opener_request request = {
		.operation = OPEN_SAMPLERS,
		.flags = flags_of(sampling),
		.client = sampling->client,
		.pid = sampling->target->tasks->process,
		.tid = tid,
		.cpu = rings->cpu,
		.rate = sampling->rate,
		.period = sampling->period,
		.stack_size = (uint16_t)samplers->plan.stack_size,
	};
	struct opener_reply reply = { 0 };
	struct pc_fds fds;

	for (int i = 0; i < PC_EVENTS_MAX && first + (size_t)i < samplers->n_rings &&
	                rings[i].cpu == request.cpu + i;
	     i++)
		core_pmu_encode(core_pmu_of_cpu(rings[i].cpu),
		                &sampling->events[core_pmu_of_cpu(rings[i].cpu) - core_pmus], 1, 0,
		                &request.events[request.n_events++]);

	int r = opener_call(&request, -1, target_name(sampling->target).text, &reply, &fds);
	if (r < 0 && reply.refusal && reply.refusal <= REFUSED_CAPABLE)
		return pc_fail(r, "cannot sample %s: %s; only root may sample it",
		               target_name(sampling->target).text, opener_refusal_cause(&reply));

	/* The kernel takes a millisecond to clear a large ring. */
	for (size_t i = 0; i < fds.count; i++) {
		samplers->fds[samplers->n_fds++] = fds.fd[i];
		if (r == 0)
			r = join_ring(samplers, &rings[i], fds.fd[i]);
		fiber_yield();
	}
	return r < 0 ? r : (int)request.n_events;
}

/* The kernel lists a thread's children from the oldest. */
static bool has_new_child(pid_t tid, const struct pid_list *before)
{
	PC_AUTO(pid_list_clear) struct pid_list now = { 0 };

	procfs_append_children(tid, &now);
	for (size_t i = 0; now.count && i < before->count; i++)
		if (before->pids[i] == now.pids[now.count - 1])
			return false;
	return now.count;
}

/* Only once the opener has allowed the target, since this changes the plans of its other events. */
static int state_demand(struct samplers *samplers, const struct sampling *sampling)
{
	size_t count = 1;

	if (n_core_pmus > 1 && !core_pmu_counts(&core_pmus[1], sampling->events))
		count = n_core_pmus;

	samplers->demand = sampler_demand_new(sampling->client.uid, sampling->target->tasks->tid,
	                                      !is_of_thread(sampling),
	                                      pmu_load_new(sampling->events, count, UINT64_MAX));
	if (!samplers->demand)
		return pc_fail_no_memory();
	overlaps_review();
	mux_replan();
	return 0;
}

static int attach_thread(struct samplers *samplers, const struct sampling *sampling, pid_t tid,
                         struct thread_maps *maps)
{
	PC_AUTO(pid_list_clear) struct pid_list children = { 0 };
	struct task_status status;

	/* In a later pass the thread is new, and so are all of its children. */
	if (!samplers->n_passes)
		procfs_append_children(tid, &children);
	int r = procfs_status(tid, &status);
	for (size_t done = 0; r >= 0 && done < samplers->n_rings; done += (size_t)r) {
		fiber_yield();
		r = open_run(samplers, sampling, tid, done);
	}
	if (r >= 0 && samplers->takes_counter && !samplers->demand)
		r = state_demand(samplers, sampling);
	if (r >= 0 && samplers->takes_counter) {
		r = sampler_coverage_open_clock(&sampling->client, sampling->target, tid,
		                                flags_of(sampling));
		if (r >= 0)
			samplers->fds[samplers->n_fds++] = r;
	}
	if (r < 0)
		return r;
	samplers->may_miss_threads |= !is_of_thread(sampling) && has_new_child(tid, &children);

	struct sampled_thread *thread = thread_maps_find_or_add(maps, status.process, tid);
	if (thread && !*thread->name)
		snprintf(thread->name, sizeof(thread->name), "%s", status.name);
	return 0;
}

/* Attaches the threads that were not listed before. Returns how many of those there were. */
static int make_pass(struct samplers *samplers, const struct sampling *sampling,
                     struct pid_list *listed, struct thread_maps *maps)
{
	PC_AUTO(pid_list_clear) struct pid_list before = *listed;
	size_t n_new = 0;
	bool whole = false;

	*listed = (struct pid_list){ 0 };
	int r = procfs_threads(sampling->target->tasks->process, listed, &whole);
	for (size_t i = 0; i < listed->count; i++)
		n_new += !pid_list_has(&before, listed->pids[i]);
	if (r == 0)
		r = reserve(samplers, n_new);

	for (size_t i = 0; (r == 0 || r == -ESRCH) && i < listed->count; i++)
		if (!pid_list_has(&before, listed->pids[i]))
			r = attach_thread(samplers, sampling, listed->pids[i], maps);
	if (r < 0 && (r != -ESRCH || !samplers->n_fds))
		return r;

	if (samplers->n_fds)
		ioctl(samplers->fds[samplers->n_fds - 1], PERF_EVENT_IOC_ID,
		      &samplers->last_ids[samplers->n_passes++]);
	return (int)n_new + (listed->count && !whole);
}

int samplers_open(struct samplers *samplers, const struct sampling *sampling,
                  struct thread_maps *maps)
{
	PC_AUTO(pid_list_clear) struct pid_list listed = { 0 };

	samplers->takes_counter = encoding_is_on_core(sampling->events);
	int r = plan_rings(samplers, sampling);
	if (r < 0)
		return r;
	if (is_of_thread(sampling)) {
		r = reserve(samplers, 1);
		return r < 0 ? r
		             : attach_thread(samplers, sampling, sampling->target->tasks->tid,
		                             maps);
	}
	do
		r = make_pass(samplers, sampling, &listed, maps);
	while (r > 0 && samplers->n_passes < PASSES_MAX);

	samplers->may_miss_threads |= r > 0;
	return r < 0 ? r : reserve(samplers, 0);
}
