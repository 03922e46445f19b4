#include "daemon/counting/counters.h"

#include <string.h>
#include <utlist.h>

#include "daemon/counting/mux.h"
#include "daemon/counting/pool.h"

enum {
	/* Roughly the kernel's struct perf_event and struct file, with our tap and readings. */
	BYTES_PER_DESCRIPTOR = 2048,
};

static struct counters *on_cpus;

size_t plan_group_size(const struct plan *plan, size_t first)
{
	size_t end = first + 1;

	while (end < plan->n_events && (plan->members >> end & 1))
		end++;
	return end - first;
}

struct footprint counters_footprint(size_t n_places, const struct plan *plan, bool on_tasks)
{
	bool has_clock = encodings_on_core(plan->events, plan->n_events) > 0;
	size_t copies = on_tasks && has_clock && n_core_pmus > 1 ? n_core_pmus : 1;
	size_t sentinels = on_tasks ? n_places : 0;
	size_t descriptors = n_places * (copies * plan->n_events + has_clock) + sentinels;

	return (struct footprint){ descriptors, descriptors * BYTES_PER_DESCRIPTOR +
		                                        sentinels * sentinel_size() };
}

struct counters *counters_new(size_t n_events, const struct client *client,
                              const struct target *target)
{
	struct counters *counters = calloc(1, sizeof(*counters));

	if (!counters)
		return NULL;
	counters->n_events = n_events;
	if (!target_kind_is_task(target->kind)) {
		counters->client = client;
		counters->target = target;
		DL_APPEND(on_cpus, counters);
	}
	return counters;
}

struct counters *counters_on_cpus(void)
{
	return on_cpus;
}

static void forget_target(struct counters *counters)
{
	if (PC_MOVE(counters->target))
		DL_DELETE(on_cpus, counters);
}

struct place *counters_add_place(struct counters *counters, int id)
{
	struct place *grown =
		reallocarray(counters->places, counters->n_places + 1, sizeof(*grown));

	if (!grown)
		return NULL;
	counters->places = grown;

	struct tap *taps = calloc(counters->n_events, sizeof(*taps));
	if (!taps)
		return NULL;
	grown[counters->n_places] = (struct place){ .id = id, .sentinel.fd = -1, .taps = taps };
	return &grown[counters->n_places++];
}

void place_tap(struct place *place, const struct plan *plan, size_t first, struct group *group,
               const struct client *client)
{
	size_t end = first + plan_group_size(plan, first);

	for (size_t i = first; i < end; i++) {
		struct tap *tap = &place->taps[i];

		/* In a group of its own, an event that is listed twice keeps its own member. */
		*tap = (struct tap){
			.group = group,
			.member = group->shelf ? group_find(group, &plan->events[i])
			                       : &group->members[i - first],
			.owner = client->uid,
			.is_monitor = client->grants & GRANT_MONITOR,
		};
		DL_APPEND(group->taps, tap);
		group->references++;
	}
	mux_note_change(group);
}

static void untap(struct tap *tap)
{
	if (!tap->group)
		return;
	DL_DELETE(tap->group->taps, tap);
	mux_note_change(tap->group);
	pool_release(tap->group);
}

void counters_remove_place(struct counters *counters, size_t index)
{
	struct place *place = &counters->places[index];

	for (size_t i = 0; i < counters->n_events; i++)
		untap(&place->taps[i]);
	pool_release(place->clock);
	sentinel_close(&place->sentinel);
	free(place->taps);
	memmove(place, place + 1, (--counters->n_places - index) * sizeof(*place));
}

void counters_truncate(struct counters *counters, size_t count)
{
	while (counters->n_places > count) {
		counters_remove_place(counters, counters->n_places - 1);
		mux_yield();
	}
}

void counters_free(struct counters *counters)
{
	if (!counters)
		return;
	forget_target(counters);
	counters_truncate(counters, 0);
	free(counters->places);
	free(counters->flaw);
	free(counters);
	mux_replan();
}

void counters_stand_down(struct counters *counters)
{
	forget_target(counters);
	for (struct place *place = counters->places;
	     place && place < counters->places + counters->n_places; place++) {
		for (struct tap *tap = place->taps; tap < place->taps + counters->n_events; tap++) {
			if (!tap->group || !tap->group->clock)
				continue;
			estimator_change_pace(&tap->estimator, &tap->member->latest, false);
			mux_remove_group(tap->group);
			group_resume_for_good(tap->group);
		}
	}
	mux_replan();
}

size_t counters_snapshot_size(const struct counters *counters)
{
	return sizeof(struct snapshot) +
	       counters->n_places * counters->n_events * sizeof(struct progress);
}

void counters_read_place(const struct counters *counters, size_t index, struct progress *taps)
{
	const struct place *place = &counters->places[index];

	if (place->clock)
		group_read(place->clock);

	for (size_t i = 0; i < counters->n_events; i++) {
		struct tap *tap = &place->taps[i];

		if (!tap->group)
			continue;
		if (i == 0 || tap->group != tap[-1].group)
			group_read(tap->group);
		estimator_settle(&tap->estimator, &tap->member->latest);
		taps[i] = tap->estimator.total;
		taps[i].gaps = tap->group->gaps;
		taps[i].stand_in_ns = tap->member->stand_in_ns + tap->member->carried_stand_in_ns;
		taps[i].substituted_ns = tap->member->substituted_ns;
	}
}

struct snapshot *counters_snapshot(struct counters *counters)
{
	struct snapshot *snapshot = calloc(1, counters_snapshot_size(counters));

	if (!snapshot)
		return NULL;
	snapshot->time_ns = pc_now_ns();
	for (size_t i = 0; i < counters->n_places; i++)
		counters_read_place(counters, i, &snapshot->taps[i * counters->n_events]);
	return snapshot;
}

void counters_forget_history(struct counters *counters)
{
	for (struct place *place = counters->places;
	     place && place < counters->places + counters->n_places; place++)
		for (struct tap *tap = place->taps; tap < place->taps + counters->n_events; tap++)
			estimator_restart(&tap->estimator);
}

void counters_add_progress(const struct counters *counters, size_t place, size_t event,
                           const struct snapshot *from, const struct snapshot *to,
                           struct progress *sum)
{
	size_t index = place * counters->n_events + event;

	progress_add(sum, &from->taps[index], &to->taps[index]);
}

const char *counters_gap(const struct counters *counters, size_t place)
{
	const struct sentinel *sentinel = &counters->places[place].sentinel;

	if (sentinel->fd >= 0 && !sentinel->ring)
		return "pcd is out of locked memory, so it cannot tell if a setuid exec ended "
		       "counting";
	if (sentinel_saw_setuid_exec(sentinel))
		return REASON_SETUID_EXEC;

	return counters->flaw;
}

uint64_t counters_activity(const struct counters *counters, const struct snapshot *snapshot)
{
	uint64_t activity = 0;

	for (size_t i = 0; i < counters->n_places * counters->n_events; i++)
		activity += snapshot->taps[i].reading.enabled_ns;
	return activity;
}

bool counters_have_estimates(const struct counters *counters)
{
	for (const struct place *place = counters->places;
	     place && place < counters->places + counters->n_places; place++)
		for (size_t i = 0; place->clock && i < counters->n_events; i++)
			if (place->taps[i].estimator.total.explained_ns)
				return true;
	return false;
}
