#include "daemon/counting/bpf_slices.h"

#include <sys/param.h>

#include "daemon/counting/bpf_counters.h"
#include "daemon/counting/mux.h"
#include "daemon/counting/mux_pause.h"
#include "daemon/loop.h"
#include "proto/error.h"

enum {
	SHORTEST_WAIT_MS = 10,
	WAIT_FOR_EACH_NS_OF_WORK = 100,
	BURST_MS = 1, /* others wait meanwhile */
};

static struct event *timer;

/* Of the round that is under way. */
static struct bpf_counters *next;
static uint64_t work_ns;
static bool wants_another;

/* How many turns the event has had on the first of these CPUs where it has any, for all of them. */
static uint64_t turns_of(const struct bpf_source *source, struct context_range cpus, size_t event)
{
	for (size_t cpu = cpus.first; cpu < cpus.end; cpu++) {
		const struct counter_ref *ref = bpf_source_ref(source, cpu, event);

		if (ref->group && mux_group_takes_turns(ref->group) &&
		    ref->estimator.seen_running_ns)
			return ref->estimator.total.slices;
	}
	return 0;
}

static bool takes_turns(const struct bpf_source *source)
{
	for (size_t i = 0; i < source->n_held; i++) {
		const struct group *group = bpf_source_ref_at(source, i)->group;

		if (group && mux_group_takes_turns(group))
			return true;
	}
	return false;
}

static void end_slices(struct bpf_counters *bpf)
{
	const struct counters *counters = bpf->counters;
	bool was_sliced = bpf->is_sliced;

	bpf->is_sliced = takes_turns(bpf->source);
	if (!was_sliced && !bpf->is_sliced)
		return;
	bpf_counters_update(bpf);

	for (size_t i = 0; i < counters->n_contexts * counters->n_events; i++) {
		size_t context = i / counters->n_events, event = i % counters->n_events;
		struct estimator *estimator = bpf_counters_estimator(bpf, i);
		struct bpf_reading *reading = &bpf->readings[i];
		uint64_t turns = turns_of(bpf->source, bpf_counters_cpus(bpf, context), event);

		/* Two parts of one turn would be too alike, and so make the margin too narrow. */
		if (was_sliced != bpf->is_sliced)
			estimator_change_pace(estimator, &reading->sampled, bpf->is_sliced);
		else if (turns != reading->turns)
			estimator_end_slices(estimator, &reading->sampled);
		reading->turns = turns;
	}
}

static void on_timer(int fd, short what, void *data)
{
	uint64_t start_ns = pc_now_ns();

	(void)fd, (void)what, (void)data;
	if (!next) {
		next = bpf_counters_first();
		work_ns = 0;
		wants_another = false;
	}
	for (; next && pc_now_ns() - start_ns < BURST_MS * PC_NS_PER_MS; next = next->next) {
		end_slices(next);
		wants_another |= next->is_sliced;
	}

	work_ns += pc_now_ns() - start_ns;
	if (next)
		loop_arm(timer, 0);
	else if (wants_another)
		loop_arm(timer,
		         MAX(SHORTEST_WAIT_MS * PC_NS_PER_MS, work_ns * WAIT_FOR_EACH_NS_OF_WORK));
}

/* Users can make CPUs begin and cease to rotate at will, so that does not hasten the next round. */
static void expect_round(void)
{
	wants_another = true;
	if (!evtimer_pending(timer, NULL))
		loop_arm(timer, 0);
}

static void set_paused(struct bpf_counters *bpf, bool is_paused)
{
	for (size_t i = 0; i < bpf->counters->n_contexts * bpf->counters->n_events; i++)
		estimator_set_paused(bpf_counters_estimator(bpf, i), &bpf->readings[i].sampled,
		                     is_paused);
}

static void on_pause(bool is_paused)
{
	for (struct bpf_counters *bpf = bpf_counters_first(); bpf; bpf = bpf->next) {
		bpf_counters_update(bpf);
		set_paused(bpf, is_paused);
	}
}

static void on_counters(struct bpf_counters *bpf, bool is_leaving)
{
	if (is_leaving) {
		next = next == bpf ? bpf->next : next;
		return;
	}
	set_paused(bpf, pause_is_on());
	if ((bpf->is_sliced = takes_turns(bpf->source)))
		expect_round();
}

int bpf_slices_open(void)
{
	if (!(timer = evtimer_new(loop, on_timer, NULL)))
		return pc_fail_no_memory();
	bpf_counters_observe(on_counters);
	mux_observe_rotation(expect_round);
	mux_observe_pause(on_pause);
	return 0;
}

void bpf_slices_close(void)
{
	bpf_counters_observe(NULL);
	mux_observe_rotation(NULL);
	mux_observe_pause(NULL);
	loop_forget(PC_MOVE(timer));
}
