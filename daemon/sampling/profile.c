#include "daemon/sampling/profile.h"

#include <sys/param.h>
#include <sys/random.h>
#include <utlist.h>

#include "daemon/counting/memlock.h"
#include "daemon/fiber.h"
#include "daemon/loop.h"
#include "daemon/sampling/records.h"
#include "daemon/sessions/exit_watch.h"
#include "proto/error.h"

/*
 * Emptying takes a third of the daemon's time at most. Past that, rings fill and say so. On a full
 * node each round takes a CPU from the program, so rounds are lazy unless a ring is filling.
 */
enum {
	LAZY_ROUND_MS = 1000,
	SLICE_MS = 1,
	REST_PER_WORK = 2,
	FEW_ITEMS = 1000, /* are freed sooner than a thread is started */
};

static struct profile *profiles;
static struct event *timer;
static uint64_t next_round_ns, rested_ns;
static bool is_resting;

static struct ring *ring_with_oldest(const struct samplers *samplers)
{
	struct ring *oldest = samplers->rings;

	for (size_t i = 1; i < samplers->n_rings; i++)
		if (samplers->rings[i].next_ns < oldest->next_ns)
			oldest = &samplers->rings[i];
	return oldest;
}

static void stop_sampling(struct profile *profile)
{
	for (size_t i = 0; i < profile->samplers.n_rings; i++)
		profile->may_hide_losses |= ring_may_hide_losses(&profile->samplers.rings[i]);
	if (profile->may_hide_losses)
		sample_budget_forfeit(&profile->budget, pc_now_ns());
	profile->budget.cost_ns = 0;
	samplers_close(&profile->samplers);
	thread_maps_clear(&profile->maps);
	charge_set(&profile->charge, RESOURCE_PROFILES, 0);
}

/* Inheritance cannot be refused, so the only way to keep within the quota is to end. */
static void pay_for_threads(struct profile *profile)
{
	const struct thread_maps *maps = &profile->maps;

	if (!profile->id || profile->finished_ns)
		return;
	if (maps->lacks_threads ||
	    samplers_charge_threads(&profile->samplers, thread_maps_count_threads(maps)) < 0) {
		profile->was_cut_short = true;
		profile_finish(profile);
	}
}

/* A fixed period cannot be slowed down without making the samples' weights unknown. */
static void pay_for_samples(struct profile *profile, struct ring *ring, uint64_t n_samples,
                            uint64_t time_ns)
{
	if (!profile->budget.cost_ns || !n_samples ||
	    sample_budget_spend(&profile->budget, &ring->paid_until_ns, n_samples, time_ns))
		return;
	/* Until it is admitted, its creator is still opening its events. */
	if (profile->id && !profile->finished_ns) {
		profile->was_too_fast = true;
		profile_finish(profile);
	}
}

/* Linux 6.12 gives all samples of one page fault the id of the newest sampler, whoever's that is.
 */
static unsigned pass_of(const struct profile *profile, struct ring_record record)
{
	unsigned pass = samplers_pass_of(&profile->samplers, record_event_id(record));

	return profile->id && pass == profile->samplers.n_passes ? 0 : pass;
}

/*
 * A sample on one CPU may need a mapping that was recorded on another. That one was written before
 * the sample was taken, so it is in sight if the sample is older than the look at the rings.
 */
static bool empty_rings(struct profile *profile, uint64_t deadline_ns)
{
	struct samplers *samplers = &profile->samplers;
	uint64_t horizon_ns = profile->finished_ns ? profile->finished_ns : pc_now_ns();
	struct sample_format format = { profile->period,
		                        samplers->plan.stack_size ? &profile->copies : NULL };

	for (size_t i = 0; i < samplers->n_rings; i++)
		ring_refresh(&samplers->rings[i]);

	for (unsigned taken = 1; samplers->n_rings; taken++) {
		struct ring *ring = ring_with_oldest(samplers);

		if (ring->next_ns >= horizon_ns)
			break;
		uint64_t time_ns = ring->next_ns ? ring->next_ns : ring->seen_ns;
		struct ring_record record = ring_take(ring);

		/* No record would tell of the exit of a thread that inherits nothing. */
		if (!profile->is_of_thread || record.header.type != PERF_RECORD_FORK)
			record_apply(&profile->maps, format, record, pass_of(profile, record));
		pay_for_samples(profile, ring, record_n_samples(record), time_ns);
		pay_for_threads(profile);
		ring_release(ring);
		if ((taken % 16 == 0 || record.header.type != PERF_RECORD_SAMPLE) &&
		    pc_now_ns() > deadline_ns)
			return false;
	}
	if (!profile->finished_ns)
		return true;
	if (!samplers_measure_coverage(samplers, deadline_ns))
		return false;
	stop_sampling(profile);
	return true;
}

bool profile_catch_up(struct profile *profile)
{
	return empty_rings(profile, pc_now_ns() + SLICE_MS * PC_NS_PER_MS);
}

void profile_review_coverage(struct profile *profile)
{
	struct samplers *samplers = &profile->samplers;

	if (profile->finished_ns || !sampler_coverage_has_rested(&samplers->coverage))
		return;
	samplers_measure_coverage(samplers, pc_now_ns() + SLICE_MS * PC_NS_PER_MS);
	sampler_coverage_abandon(&samplers->coverage);
}

static void await_round(void)
{
	uint64_t now = pc_now_ns();

	if (profiles && !is_resting)
		loop_arm(timer, next_round_ns > now ? next_round_ns - now : 0);
}

/* The kernel calls for each half of a ring that it has written, even if that was just emptied. */
static void on_filling(int fd, short what, void *ring)
{
	(void)fd, (void)what;
	if (!ring_is_filling(ring))
		return;
	next_round_ns = MIN(next_round_ns, rested_ns);
	await_round();
}

/* One that uses up a slice goes to the back, so a heavy profile loses only its own samples. */
static void on_timer(int fd, short what, void *data)
{
	uint64_t now = pc_now_ns(), deadline_ns = now + SLICE_MS * PC_NS_PER_MS;
	struct profile *profile;

	(void)fd, (void)what, (void)data;
	if (now >= next_round_ns) {
		next_round_ns = now + LAZY_ROUND_MS * PC_NS_PER_MS;
		DL_FOREACH (profiles, profile)
			profile->is_due = true;
	}
	DL_FOREACH (profiles, profile) {
		if (profile->is_due)
			profile->is_due = !empty_rings(profile, deadline_ns);
		else
			continue;
		if (pc_now_ns() > deadline_ns) {
			DL_DELETE(profiles, profile);
			DL_APPEND(profiles, profile);
			is_resting = true;
			loop_arm(timer, REST_PER_WORK * (pc_now_ns() - now));
			return;
		}
	}
	is_resting = false;
	rested_ns = now + (1 + REST_PER_WORK) * (pc_now_ns() - now);
	next_round_ns = MAX(next_round_ns, rested_ns);
	await_round();
}

struct profile *profile_new(uid_t uid)
{
	struct account *account = account_of(uid);

	if (!timer)
		timer = evtimer_new(loop, on_timer, NULL);
	struct profile *profile = timer && account ? calloc(1, sizeof(*profile)) : NULL;
	if (!profile)
		return NULL;

	profile->uid = uid;
	profile->charge.account = account;
	profile->samplers.charge.account = account;
	profile->samplers.on_filling = on_filling;
	profile->stack_table.charge.account = account;
	profile->copies.charge.account = account;
	profile->maps.stack_table = &profile->stack_table;
	DL_APPEND(profiles, profile);
	await_round();
	return profile;
}

static void clear_stacks(void *data)
{
	struct profile *profile = data;

	stack_copies_drop(&profile->copies, UINT64_MAX);
	stack_table_clear(&profile->stack_table);
}

void profile_free(struct profile *profile)
{
	DL_DELETE(profiles, profile);
	exit_watch_free(profile->owner_exit_watch);
	/* Dropping a profile unread must not be a way to sample for nothing. */
	profile_finish(profile);
	if (profile->id && profile->budget.cost_ns && !profile_catch_up(profile))
		sample_budget_forfeit(&profile->budget, pc_now_ns());
	stop_sampling(profile);
	charge_release(&profile->charge);
	if (profile->stack_table.stacks.count + profile->stack_table.files.count +
	            (profile->copies.n_added - profile->copies.n_dropped) >
	    FEW_ITEMS) {
		fiber_start(clear_stacks, free, profile);
		return;
	}
	clear_stacks(profile);
	free(profile);
}

void profiles_close(void)
{
	while (profiles)
		profile_free(profiles);
	loop_forget(PC_MOVE(timer));
	is_resting = false;
}

static void on_owner_gone(void *profile)
{
	profile_free(profile);
}

int profile_admit(struct profile *profile, pid_t owner)
{
	if (getrandom(&profile->id, sizeof(profile->id), 0) < 0)
		return pc_errno();
	profile->id |= 1;
	profile->started_ns = pc_now_ns();
	profile->owner = owner;
	profile->stack_size = profile->samplers.plan.stack_size;
	profile->owner_exit_watch = exit_watch_new(on_owner_gone, profile);
	return profile->owner_exit_watch ? exit_watch_add_process(profile->owner_exit_watch, owner)
	                                 : pc_fail_no_memory();
}

/*
 * Larger rings have a third of a user's quota, and three quarters of the locked memory. Each
 * profile leaves a quarter of that room to the next, and ranks get equal parts.
 */
uint64_t profiles_spare_bytes(uid_t uid, uint32_t n_ranks)
{
	const struct account *account = account_of(uid);
	uint64_t quota = config.limits[RESOURCE_MEMORY], lockable = memlock_limit() / 4 * 3;
	uint64_t spare = quota / 3, planned = 0;
	const struct profile *profile;

	DL_FOREACH (profiles, profile) {
		planned += profile->samplers.plan.extra;
		if (profile->uid == uid)
			spare -= MIN(spare, profile->samplers.plan.extra);
	}
	spare = MIN(spare, quota - MIN(quota, account_used(account, RESOURCE_MEMORY)));
	spare = MIN(spare, lockable - MIN(lockable, MAX(planned, memlock_used())));
	return MIN(spare - spare / 4, quota / 4 / n_ranks);
}

int profile_find(uid_t uid, uint64_t id, struct profile **ret)
{
	DL_FOREACH (profiles, *ret)
		if (id && (*ret)->id == id && (*ret)->uid == uid)
			return 0;
	return pc_fail(-ESRCH, "pcd has no such profile of yours; profiles do not survive its "
	                       "restart, so record again");
}

void profile_finish(struct profile *profile)
{
	if (!profile->finished_ns)
		profile->finished_ns = pc_now_ns();
}

void profiles_review_grants(void)
{
	for (struct profile *profile = profiles; profile; profile = profile->next) {
		bool is_allowed = config.sampling && (config.stack_copies || !profile->stack_size);

		if (profile->id && !profile->finished_ns && !is_allowed) {
			profile->was_revoked = true;
			profile_finish(profile);
		}
	}
}
