#include "daemon/watches/watch_jobs.h"

#include <string.h>
#include <sys/param.h>

#include "daemon/counting/cgroup.h"
#include "daemon/loop.h"
#include "daemon/watches/watch_counters.h"
#include "daemon/watches/watch_table.h"
#include "proto/error.h"

#define SAMPLE_NS PC_NS_PER_S

/* After each millisecond of sampling. Very many jobs get longer intervals, not more of a CPU. */
#define REST_NS (50 * PC_NS_PER_MS)

static struct watch_target *to_sample;
static struct event *sample_timer;

uint64_t watch_jobs_run_of(const struct watch_target *watched)
{
	return watched->run ? watched->run : watched->start_date_ns;
}

static bool is_still_there(const struct watch_target *watched)
{
	return watched->target && cgroup_exists(watched->target->cgroup);
}

void watch_jobs_identify(struct watch_target *watched)
{
	struct job job = job_of_cgroup(watched->path);

	/* The Epilog takes a SLUID's id away, and a cgroup that has gone is no job's. Both were. */
	if (strcmp(job.id, watched->job.id) == 0 || (job.awaits_id && *watched->job.id) ||
	    (!*job.id && !is_still_there(watched)))
		return;
	watch_table_set_job(watched, job);
	watched->owner = PC_NO_OWNER;
	watched->run = 0;
}

/* Leaves the watch target with nothing up to its baseline. The other one must be new. */
static void move_totals(struct watch_target *watched, struct watch_target *to)
{
	struct closed_totals *empty = to->closed_totals;

	to->closed_totals = watched->closed_totals;
	to->late = watched->late;
	to->elapsed_ns = watched->elapsed_ns;
	to->missed_ns = watched->missed_ns;
	to->usage = watch_usage_split(&watched->usage, watched->counters);
	to->energy = watched->energy;
	to->start_date_ns = watched->start_date_ns;

	watched->closed_totals = empty;
	watched->late = (struct late_events){ 0 };
	watched->elapsed_ns = watched->missed_ns = watched->usage_seen_ns = 0;
	watched->energy = (struct energy_share){ .last = watched->energy.last };
	watched->start_date_ns = pc_date_ns();
	watched->end_date_ns = 0;
}

static bool forget_totals(struct watch_target *watched)
{
	struct watch_target *unwanted = watch_target_new(watched->evlist, watched->path, -1);

	if (!unwanted)
		return false;
	watch_counters_fold(watched);
	move_totals(watched, unwanted);
	watch_target_free(unwanted);
	watch_counters_begin_again(watched);
	return true;
}

/*
 * For a cgroup that outlasts a run. The runs part at the last fold, which was made when it emptied
 * or when the Epilog asked for its totals.
 */
static void part_in_one_cgroup(struct watch_target *watched, struct watch_target *earlier,
                               uint64_t run)
{
	static const char reason[] = "processes of one run of the job were still there in the next";
	uint64_t folded_ago_ns = pc_now_ns() - watched->baseline->time_ns;
	uint64_t began_ago_ns = MIN(growth(run, pc_date_ns()), folded_ago_ns);

	earlier->end_date_ns = pc_date_ns() - folded_ago_ns;
	watched->start_date_ns = pc_date_ns() - began_ago_ns;
	watched->baseline->time_ns += folded_ago_ns - began_ago_ns;
	if (watched->usage.was_populated_at_fold) {
		closed_totals_mark_partial(earlier->closed_totals, reason);
		closed_totals_mark_partial(watched->closed_totals, reason);
	}
}

static bool begin_run(struct watch_target *watched, uint64_t run)
{
	struct watch_target *earlier = watch_table_add(watched->watch, watched->path, -1, true);

	if (!earlier)
		return false;
	/* The news that the last run has left may still be on its way. */
	if (watched->counters && watched->usage.was_populated_at_fold &&
	    !cgroup_is_populated(watched->target->cgroup))
		watch_counters_fold(watched);
	earlier->run = watch_jobs_run_of(watched);
	earlier->end_date_ns = watched->end_date_ns ? watched->end_date_ns : pc_date_ns();
	move_totals(watched, earlier);
	if (watched->counters)
		part_in_one_cgroup(watched, earlier, run);

	watch_table_set_job(earlier, watched->job);
	earlier->owner = earlier->totals_owner = watched->totals_owner;
	earlier->state = WATCH_TARGET_FINISHED;
	earlier->finished_ns = pc_now_ns();
	watch_table_recount(earlier, WATCH_TARGET_NEW);
	watch_table_retire(earlier);
	return true;
}

/* No scheduler requeues a job that still runs. So a second Prolog with no Epilog is a repetition.
 */
static void absorb_repetition(const char *id, const struct pc_job_run *named)
{
	struct watch_target *first = watch_table_of_job(id);
	bool is_running = false;

	for (const struct watch_target *other = first; other; other = other->next_of_job)
		is_running |= other->run == named->replaces && other->counters &&
		              other->usage.was_populated_at_fold &&
		              cgroup_is_populated(other->target->cgroup);
	for (struct watch_target *other = first; is_running && other; other = other->next_of_job)
		if (other->run == named->replaces && other->totals_owner == named->owner)
			other->run = named->run;
}

/* Each run has a SLUID of its own, and so a cgroup of its own. */
static bool has_other_sluid(const struct watch_target *watched, const char *sluid)
{
	const char *end = watched->path + watched->job.path_length;
	const char *slash = memrchr(watched->path, '/', watched->job.path_length);
	struct phrase name =
		phrase("%.*s", slash ? (int)(end - slash - 1) : 0, slash ? slash + 1 : "");

	return *sluid && pc_is_sluid(name.text) && strcmp(name.text, sluid) != 0;
}

/* Whether an earlier cgroup of its path has finished, and the next is not being counted yet. */
static bool is_returning(const struct watch_target *watched)
{
	return watched->state == WATCH_TARGET_NEW && watched->end_date_ns &&
	       !watched->usage.cgroup_id;
}

/* Slurm may skip the Prolog of a requeued job. A cgroup that is back after the Epilog shows that.
 */
static void begin_unnamed_run(struct watch_target *watched)
{
	PC_AUTO(free) char *path = NULL;
	PC_AUTO(close) int cgroup = cgroup_open(watched->path, &path);

	/* One that has gone again may have been a last step, of which the news came late. */
	if (cgroup < 0 || !begin_run(watched, 0))
		return;
	watched->owner = watched->totals_owner = PC_NO_OWNER;
	watched->run = 0;
	watches_announce(watched, NULL);
}

static bool is_other_run(const struct watch_target *watched, uint64_t run)
{
	return watched->run ? watched->run != run
	                    : is_returning(watched) && watched->end_date_ns < run;
}

static void follow_run(struct watch_target *watched)
{
	struct pc_job_run named;

	if (!*watched->job.id || watched->state == WATCH_TARGET_FINISHED)
		return;
	if (!job_current_run(watched->job.id, &named)) {
		if (watched->run && is_returning(watched))
			begin_unnamed_run(watched);
		return;
	}
	if (has_other_sluid(watched, named.sluid))
		return;
	if (watched->run && watched->run == named.replaces)
		absorb_repetition(watched->job.id, &named);

	bool is_next = is_other_run(watched, named.run);
	if (watched->totals_owner != PC_NO_OWNER && watched->totals_owner != named.owner) {
		/* A job's id can come round again, and the new owner must not see the old totals.
		 */
		if (!forget_totals(watched))
			return;
	} else if (is_next) {
		/* A cgroup that has gone already was the earlier run's. */
		if ((watched->counters && !is_still_there(watched)) ||
		    !begin_run(watched, named.run))
			return;
	}
	watched->owner = watched->totals_owner = named.owner;
	watched->run = named.run;

	/* It is saved at once, or a restart would find the earlier run's totals twice. */
	if (is_next)
		watches_announce(watched, NULL);
}

void watch_jobs_refresh(struct watch_target *watched)
{
	if (watched->job.awaits_id)
		watch_jobs_identify(watched);
	follow_run(watched);
}

struct watch_target *watch_jobs_refresh_all(const char *id)
{
	struct pc_job_run named;

	/* Those that were found before the Prolog had run are still known by their SLUID. */
	if (job_current_run(id, &named))
		for (struct watch_target *watched = watch_table_of_job(named.sluid), *next; watched;
		     watched = next) {
			next = watched->next_of_job;
			watch_jobs_identify(watched);
		}
	for (struct watch_target *watched = watch_table_of_job(id); watched;
	     watched = watched->next_of_job)
		follow_run(watched);
	return watch_table_of_job(id);
}

static bool has_neighbour(const struct watch_target *watched)
{
	for (const struct watch_target *other = to_sample; other; other = other->next)
		if (other->of_job != watched->of_job && other->usage.is_populated)
			return true;
	return false;
}

void watch_jobs_add_energy(struct watch_target *watched)
{
	struct energy_share *share = &watched->energy;
	uint64_t cpu_ns = watch_usage_cpu_ns(&watched->usage);

	if (!watch_target_is_whole_job(watched))
		return;
	if (share->last.source && cpu_ns > share->cpu_ns && !share->had_neighbours)
		share->had_neighbours = has_neighbour(watched);
	energy_share_update(share, cpu_ns);
}

void watch_jobs_sample(struct watch_target *watched)
{
	struct watch_usage *usage = &watched->usage;

	if (watched->cpu >= 0 || !watch_usage_read(usage, watched->target))
		return;
	if (usage->is_populated != usage->was_populated_at_fold ||
	    (!usage->is_populated && usage->cpu_ns != usage->folded_cpu_ns)) {
		watch_counters_fold(watched);
		watch_jobs_add_energy(watched);
	}
}

void watch_jobs_follow(struct watch_target *watched)
{
	watch_table_enqueue(watched, NULL);
	if (!watch_target_is_whole_job(watched))
		return;
	watch_jobs_sample(watched);
	watch_jobs_add_energy(watched);
	watched->sampled_ns = pc_now_ns();
	watch_table_enqueue(watched, &to_sample);
	if (!evtimer_pending(sample_timer, NULL))
		loop_arm(sample_timer, SAMPLE_NS);
}

/* Those that are nearly due go along, so that the daemon wakes about once a second. */
static void on_sample(int fd, short what, void *data)
{
	uint64_t start_ns = pc_now_ns();

	(void)fd, (void)what, (void)data;
	while (to_sample && to_sample->sampled_ns + SAMPLE_NS / 2 < start_ns) {
		if (pc_now_ns() > start_ns + PC_NS_PER_MS) {
			loop_arm(sample_timer, REST_NS);
			return;
		}
		watch_jobs_refresh(to_sample);
		watch_jobs_follow(to_sample);
	}
	if (to_sample)
		loop_arm(sample_timer, SAMPLE_NS);
}

int watch_jobs_open(void)
{
	return (sample_timer = evtimer_new(loop, on_sample, NULL)) ? 0 : pc_fail_no_memory();
}

void watch_jobs_close(void)
{
	loop_forget(PC_MOVE(sample_timer));
}
