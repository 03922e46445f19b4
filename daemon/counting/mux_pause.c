#include "daemon/counting/mux_pause.h"

#include "daemon/counting/counters.h"
#include "daemon/counting/mux.h"

static void (*observer)(bool is_paused);

void mux_observe_pause(void (*callback)(bool is_paused))
{
	observer = callback;
}

static void switch_uncore_group(struct group *group)
{
	if (pause_is_on()) {
		pause_stop_group(group);
		return;
	}
	group_resume(group);
	pause_release_group(group);
}

/* These take no turns, so they are in no mux context. */
static void switch_uncore_groups(const struct counters *counters)
{
	for (size_t context = 0; context < counters->n_contexts; context++) {
		for (size_t i = 0; i < counters->n_events; i++) {
			struct group *group = counters->contexts[context].counter_refs[i].group;

			if (group && !group->clock && group_is_on_uncore(group))
				switch_uncore_group(group);
		}
	}
}

void mux_pause_set(bool is_paused)
{
	if (is_paused == pause_is_on())
		return;
	if (is_paused && observer)
		observer(true);

	pause_set_on(is_paused);
	mux_follow_pause();
	for (const struct counters *each = counters_on_cpus(); each; each = each->next)
		switch_uncore_groups(each);

	if (!is_paused && observer)
		observer(false);
}
