#include "daemon/counting/reference.h"

#include <linux/perf_event.h>

enum {
	STEADY_SLICES = 16, /* in a row, after which a group that has waited is trusted again */
	STAND_BACK_SLICES = 256,
	/* Less is not the kernel's rotation: see excuse_switches() in group.c. */
	ROTATED_ABOVE_ONE_IN = 8,
};

/* The better first. Cycles only tell the modes and idle time apart. */
static const uint64_t reference_events[] = { PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES };

struct reference {
	struct group *source; /* NULL while there is none */
	struct counter_reading reading;
	struct reference_count in_slice; /* that has just ended */
	uint64_t read_in_turn, chosen_in_turn;
	unsigned slices_to_stand_back;

	struct group *spare; /* may be NULL */
};

static bool is_generic(const struct encoding *event, uint64_t config)
{
	return event->type == PERF_TYPE_HARDWARE && event->config[0] == config;
}

static bool is_dedicated(uint64_t config)
{
	return core_pmus->dedicated_events >> config & 1;
}

static bool find_idle_dedicated(const struct encoding *events, size_t count, uint64_t *ret)
{
	for (size_t i = 0; i < PC_LENGTH(reference_events); i++) {
		if (!is_dedicated(reference_events[i]))
			continue;
		for (size_t event = 0; event < count; event++)
			if (is_generic(&events[event], reference_events[i]))
				return false;
		*ret = reference_events[i];
		return true;
	}
	return false;
}

bool reference_find_spare(const struct encoding *events, size_t count, struct encoding *ret)
{
	struct encoding spare = { .type = PERF_TYPE_HARDWARE };

	/* A hybrid CPU's kinds of core differ in both their counters and their rates. */
	if (n_core_pmus != 1 || encodings_on_counters(events, count) <= core_pmus->general ||
	    !find_idle_dedicated(events, count, &spare.config[0]))
		return false;

	while (!encodings_on_counters(events, 1))
		events++;
	spare.modes = events->modes;
	if (ret)
		*ret = spare;
	return true;
}

static struct reference *make_reference(struct group *clock)
{
	if (!clock->reference)
		clock->reference = calloc(1, sizeof(*clock->reference));
	return clock->reference;
}

void reference_add_spare(struct group *clock, const struct encoding *event, int *fd)
{
	struct reference *reference = make_reference(clock);

	if (!reference || !(reference->spare = group_new(event, 1, clock->scope)))
		return;
	group_add_part(reference->spare, fd, 0);
	group_pause_for_good(reference->spare);
}

void reference_free(struct reference *reference)
{
	if (!reference)
		return;
	if (reference->spare)
		group_free(reference->spare);
	free(reference);
}

static bool uses_spare(const struct reference *reference)
{
	return reference && reference->spare && reference->source == reference->spare;
}

static void start(struct reference *reference, struct group *source)
{
	if (source == reference->spare)
		group_resume_for_good(source);
	reference->source = source;
	reference->reading = group_peek(source);
}

static void stop(struct reference *reference, unsigned slices_to_stand_back)
{
	if (uses_spare(reference))
		group_pause_for_good(reference->spare);
	reference->source = NULL;
	reference->slices_to_stand_back = slices_to_stand_back;
}

void reference_stop(const struct group *group)
{
	if (group->clock->reference)
		stop(group->clock->reference, 0);
}

static void read_source(struct reference *reference)
{
	struct counter_reading from = reference->reading, to = group_peek(reference->source);
	uint64_t enabled_ns = growth(from.enabled_ns, to.enabled_ns);
	uint64_t running_ns = growth(from.running_ns, to.running_ns);

	reference->reading = to;
	reference->in_slice = (struct reference_count){ (double)growth(from.value, to.value),
		                                        (double)running_ns };
	/* A read that failed gave 0, and the next would seem to hold the whole count. */
	if (to.enabled_ns < from.enabled_ns ||
	    growth(running_ns, enabled_ns) > enabled_ns / ROTATED_ABOVE_ONE_IN)
		stop(reference, STAND_BACK_SLICES);
}

/* Another's reference in other modes would tell a session what it may not count. */
static void pass_on(const struct reference *reference, const struct group *group)
{
	const struct encoding *event = &reference->source->members->encoding;

	for (struct counter_ref *ref = group->counter_refs; ref; ref = ref->next) {
		struct regression **regression = &ref->estimator.regression;

		if (ref->member->encoding.modes != event->modes ||
		    (!*regression && !(*regression = calloc(1, sizeof(**regression)))))
			continue;
		if ((*regression)->event != event->config[0])
			**regression = (struct regression){ .event = event->config[0] };
		regression_add(*regression, reference->in_slice, !group->is_paused);
	}
}

void references_read(const struct mux_input *input, uint64_t turn)
{
	for (size_t i = 0; i < input->schedule.n_items; i++) {
		const struct group *group = input->entries[i].group;
		struct reference *reference = group ? group->clock->reference : NULL;

		if (!reference || !reference->source || input->schedule.items[i].is_fixed)
			continue;
		if (reference->read_in_turn != turn)
			read_source(reference);
		reference->read_in_turn = turn;
		if (reference->source && reference->source != group)
			pass_on(reference, group);
	}
}

/* From 1 for the least useful; 0 for a group that cannot be a reference. */
static size_t merit_of(const struct group *group)
{
	for (size_t i = 0; group && i < PC_LENGTH(reference_events); i++)
		if (is_generic(&group->members->encoding, reference_events[i]))
			return PC_LENGTH(reference_events) - i;
	return 0;
}

static void consider_group(struct group *group, bool runs)
{
	struct mux_group *mux_group = group->mux_group;
	struct reference *reference = group->clock->reference;

	if (!runs)
		mux_group->slices_until_steady = STEADY_SLICES;
	else if (mux_group->slices_until_steady)
		mux_group->slices_until_steady--;
	if (!runs && reference && reference->source == group)
		stop(reference, 0);
	if (mux_group->slices_until_steady || !merit_of(group) ||
	    !(reference = make_reference(group->clock)) || reference->slices_to_stand_back)
		return;
	if (merit_of(group) > merit_of(reference->source)) {
		stop(reference, 0);
		start(reference, group);
	}
}

/* A monitor's group may be on anyone's threads. A demand without a load wants every counter. */
static bool is_in_the_way(const struct group *group, const struct pmu_demand *demand)
{
	const struct group *spare = group->clock->reference->spare;

	return demand->refcount &&
	       (group->counter_refs->is_monitor || demand->owner == group->counter_refs->owner ||
	        demand->owner == 0) &&
	       (!demand->load || pmu_load_has_alike(demand->load, &spare->members->encoding));
}

void references_give_way(const struct mux_group *groups, const struct pmu_demand *demand)
{
	for (const struct mux_group *each = groups; each; each = each->next) {
		struct reference *reference = each->group->clock->reference;

		if (uses_spare(reference) && is_in_the_way(each->group, demand))
			stop(reference, STAND_BACK_SLICES);
	}
}

static void try_spare(const struct group *group, bool is_taken)
{
	struct reference *reference = group->clock->reference;

	is_taken |= !is_dedicated(reference->spare->members->encoding.config[0]);
	FOR_EACH_DEMAND ()
		is_taken = is_taken || is_in_the_way(group, demand);
	if (is_taken)
		stop(reference, STAND_BACK_SLICES);
	else
		start(reference, reference->spare);
}

void references_choose(const struct mux_input *input, uint64_t turn)
{
	const struct schedule *schedule = &input->schedule;
	bool has_spare = false; /* two sessions on one thread have only one counter for theirs */

	for (size_t i = 0; i < schedule->n_items; i++) {
		struct group *group = input->entries[i].group;

		/* Until the exec, no group can be paused to keep to the schedule. */
		if (!group || schedule->items[i].is_fixed || group->awaits_exec)
			continue;
		consider_group(group, schedule->items[i].runs);

		struct reference *reference = group->clock->reference;
		if (!reference || reference->chosen_in_turn == turn)
			continue;
		reference->chosen_in_turn = turn;
		if (reference->slices_to_stand_back)
			reference->slices_to_stand_back--;
		else if (reference->spare && !reference->source)
			try_spare(group, has_spare);
		has_spare |= uses_spare(reference);
	}
}
