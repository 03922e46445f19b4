#include "daemon/counting/counters.h"

#include "daemon/counting/pool.h"

enum {
	/* Roughly the kernel's struct perf_event and struct file, with our tap and samples. */
	BYTES_PER_DESCRIPTOR = 2048,
};

size_t plan_group_size(const struct plan *plan, size_t first)
{
	size_t end = first + 1;

	while (end < plan->n_events && (plan->members >> end & 1))
		end++;
	return end - first;
}

struct footprint counters_footprint(size_t n_places, size_t n_events, bool on_tasks)
{
	size_t sentinels = on_tasks ? n_places : 0;
	size_t descriptors = n_places * n_events + sentinels;

	return (struct footprint){ descriptors, descriptors * BYTES_PER_DESCRIPTOR +
		                                        sentinels * sentinel_size() };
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

void place_tap(struct place *place, const struct plan *plan, size_t first, struct group *group)
{
	size_t end = first + plan_group_size(plan, first);

	for (size_t i = first; i < end; i++) {
		place->taps[i] = (struct tap){ group, group_find(group, &plan->events[i]) };
		group->references++;
	}
}

void counters_truncate(struct counters *counters, size_t count)
{
	while (counters->n_places > count) {
		struct place *place = &counters->places[--counters->n_places];

		for (size_t i = 0; i < counters->n_events; i++)
			pool_release(place->taps[i].group);
		sentinel_close(&place->sentinel);
		free(place->taps);
	}
}

void counters_free(struct counters *counters)
{
	if (!counters)
		return;
	counters_truncate(counters, 0);
	free(counters->places);
	free(counters);
}

size_t counters_snapshot_size(const struct counters *counters)
{
	return sizeof(struct snapshot) +
	       counters->n_places * counters->n_events * sizeof(struct sample);
}

struct snapshot *counters_snapshot(const struct counters *counters)
{
	struct snapshot *snapshot = calloc(1, counters_snapshot_size(counters));

	if (!snapshot)
		return NULL;
	snapshot->time_ns = pc_now_ns();

	struct sample *sample = snapshot->samples;
	for (size_t place = 0; place < counters->n_places; place++) {
		const struct tap *taps = counters->places[place].taps;

		for (size_t i = 0; i < counters->n_events; i++, sample++) {
			if (!taps[i].group)
				continue;
			if (i == 0 || taps[i].group != taps[i - 1].group)
				group_read(taps[i].group);
			*sample = taps[i].member->latest;
		}
	}
	return snapshot;
}

void counters_tally(const struct counters *counters, size_t place, size_t event,
                    const struct snapshot *from, const struct snapshot *to, struct tally *tally)
{
	size_t index = place * counters->n_events + event;

	tally_add(tally, &from->samples[index], &to->samples[index]);
}

const char *counters_gap(const struct counters *counters, size_t place, size_t event)
{
	const struct group *group = counters->places[place].taps[event].group;
	const struct sentinel *sentinel = &counters->places[place].sentinel;

	if (sentinel->fd >= 0 && !sentinel->ring)
		return "pcd is out of locked memory, so it cannot tell if a setuid exec ended "
		       "counting";
	if (sentinel_saw_setuid_exec(sentinel))
		return "the kernel stopped counting at the exec of a setuid or unreadable program";
	if (group && group->broken)
		return "the kernel stopped counting, as it does when a CPU goes offline";
	if (counters->attach_was_inexact)
		return "threads came and went during the attach, so some may be missing";
	return NULL;
}

uint64_t counters_activity(const struct counters *counters, const struct snapshot *snapshot)
{
	uint64_t activity = 0;

	for (size_t i = 0; i < counters->n_places * counters->n_events; i++)
		activity += snapshot->samples[i].enabled_ns;
	return activity;
}
