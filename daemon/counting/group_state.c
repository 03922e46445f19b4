/* Saving and restoring a struct group: see daemon/state.h. */
#include <sys/param.h>

#include "daemon/counting/group.h"

enum {
	LEAD_NOISE_NS = 250000, /* well below a slice */
};

Saved__Group *group_save(struct obstack *arena, const struct group *group)
{
	Saved__Group *saved = arena_message(arena, &saved__group__descriptor);

	if (!group)
		return saved;
	saved->gaps = group->interruptions;
	saved->awaits_exec = group->awaits_exec;
	saved->paused_ns = group->paused_ns;
	saved->clock_lead_ns = group->clock_lead_ns;
	saved->excused_ns = group->excused_ns;
	saved->lost_ns_seen = group->lost_ns_seen;
	saved->switches_seen = group->switches_seen;

	saved->n_members = group->n_members;
	saved->members = arena_alloc(arena, group->n_members * sizeof(*saved->members));
	for (size_t i = 0; i < group->n_members; i++) {
		const struct group_member *member = &group->members[i];
		Saved__Member *out = saved->members[i] =
			arena_message(arena, &saved__member__descriptor);

		out->encoding = encoding_save(arena, &member->encoding);
		out->stand_ins = member->stand_ins;
		if (member->carried.enabled_ns || member->carried.running_ns)
			out->carried = accum_save(
				arena, &(struct accum){ .reading = member->carried,
			                                .stand_in_ns = member->carried_stand_in_ns,
			                                .substituted_ns = member->substituted_ns });
		out->ids = arena_alloc(arena, group->n_parts * sizeof(*out->ids));
		for (; out->n_ids < group->n_parts; out->n_ids++)
			out->ids[out->n_ids] = event_id_of(member->fds[out->n_ids]);
	}
	return saved;
}

bool group_saved_is_valid(const Saved__Group *saved)
{
	return saved->n_members && saved->n_members <= PC_EVENTS_MAX;
}

static bool has_event_at(const Saved__Group *saved, const struct encoding *event, size_t index)
{
	return index < saved->n_members &&
	       encoding_matches_saved(event, saved->members[index]->encoding);
}

/* A task's group is the open list's own. A shared one may have more events, in another order. */
bool group_saved_covers(const Saved__Group *saved, enum group_scope scope,
                        const struct encoding *events, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		size_t at = scope == GROUP_ON_CPU ? 0 : i;

		while (scope == GROUP_ON_CPU && at < saved->n_members &&
		       !has_event_at(saved, &events[i], at))
			at++;
		if (!has_event_at(saved, &events[i], at))
			return false;
	}
	return true;
}

/* On a CPU that is offline it has no descriptors, and is known by its events and its past. */
bool group_matches_saved(const struct group *group, const Saved__Group *saved)
{
	const Saved__Member *leader = saved->members[0];

	if (group->n_members != saved->n_members || group->n_parts != leader->n_ids)
		return false;
	if (group->n_parts)
		return event_id_of(group->members[0].fds[0]) == leader->ids[0];
	for (size_t i = 0; i < group->n_members; i++)
		if (!has_event_at(saved, &group->members[i].encoding, i))
			return false;
	return group->members[0].carried.enabled_ns ==
	       accum_restore(leader->carried).reading.enabled_ns;
}

bool group_can_restore(const Saved__Group *saved, enum group_scope scope,
                       const struct inherited_fds *fds)
{
	size_t n_parts = saved->members[0]->n_ids;

	for (size_t i = 0; i < saved->n_members; i++) {
		if (saved->members[i]->n_ids != n_parts || n_parts > CORE_PMUS_MAX)
			return false;
		for (size_t part = 0; part < n_parts; part++)
			if (!fds->has_event(saved->members[i]->ids[part]))
				return false;
	}
	return n_parts || scope == GROUP_ON_CPU;
}

struct group *group_restore(const Saved__Group *saved, enum group_scope scope,
                            const struct inherited_fds *fds)
{
	struct encoding events[PC_EVENTS_MAX];
	int claimed[PC_EVENTS_MAX];

	for (size_t i = 0; i < saved->n_members; i++)
		events[i] = encoding_restore(saved->members[i]->encoding);
	struct group *group = group_new(events, saved->n_members, scope);

	for (size_t part = 0; group && part < saved->members[0]->n_ids; part++) {
		uint64_t stand_ins = 0;

		for (size_t i = 0; i < saved->n_members; i++) {
			claimed[i] = fds->claim_event(saved->members[i]->ids[part]);
			stand_ins |= (uint64_t)(saved->members[i]->stand_ins >> part & 1) << i;
		}
		group_add_part(group, claimed, stand_ins);
	}
	return group;
}

void group_restore_totals(struct group *group, const Saved__Group *saved)
{
	group->interruptions = saved->gaps;
	group->awaits_exec = saved->awaits_exec;
	group->paused_ns = saved->paused_ns;
	group->clock_lead_ns = saved->clock_lead_ns;
	group->excused_ns = saved->excused_ns;
	group->lost_ns_seen = saved->lost_ns_seen;
	group->switches_seen = saved->switches_seen;
	for (size_t i = 0; i < group->n_members; i++) {
		struct accum carried = accum_restore(saved->members[i]->carried);

		group->members[i].carried = carried.reading;
		group->members[i].carried_stand_in_ns = carried.stand_in_ns;
		group->members[i].substituted_ns = carried.substituted_ns;
	}
}

bool group_take_over(struct group *group)
{
	int64_t lead_before_ns = group->clock_lead_ns, lead_ns = INT64_MIN;

	if (!group->clock) {
		uint64_t enabled_ns = group_peek(group).enabled_ns;

		group->is_paused = group->n_parts && group_peek(group).enabled_ns == enabled_ns;
		return group->was_paused = group->is_paused;
	}

	/* The moment between the two reads makes the lead seem less, so take the greatest. */
	for (int tries = 0; tries < 3; tries++) {
		group_read(group->clock);
		group_read(group);
		lead_ns = MAX(lead_ns, group->clock_lead_ns);
	}

	uint64_t clock_ns = group->clock->members[0].latest.enabled_ns;
	bool was_paused = lead_ns - lead_before_ns > (int64_t)MIN(LEAD_NOISE_NS, clock_ns / 100);
	if (was_paused)
		group->paused_ns += group->clock_lead_ns - lead_before_ns;

	group->awaits_exec &= !clock_ns;
	group->is_paused = !group->awaits_exec;
	group->was_paused = was_paused;
	return was_paused;
}
