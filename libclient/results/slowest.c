#include "libclient/results/slowest.h"

#include <string.h>
#include <sys/param.h>

#include "libclient/results/count.h"
#include "libclient/results/region_balance.h"
#include "libclient/results/spread.h"

static bool is_outermost_mpi_call(const struct pc_path *path)
{
	for (const struct pc_path *around = path->parent; around; around = around->parent)
		if (pc_region_is_mpi(around))
			return false;
	return pc_region_is_mpi(path);
}

/* Says whether there were any. */
static bool take_out_mpi_calls(const struct pc_result *merge, struct pc_shares ranks)
{
	bool has_calls = false;

	PC_FOR_EACH (region, merge->regions) {
		if (!is_outermost_mpi_call(region->path))
			continue;
		PC_FOR_EACH (share, region->shares) {
			const struct pc_calls *calls = &(*share)->calls;
			struct pc_amount *time = &ranks.items[(*share)->id]->calls.wall_ns;

			*time = pc_real(MAX(0, pc_amount_to_double(*time) - (double)calls->open_ns -
			                               pc_amount_to_double(calls->longest_ns)));
			has_calls = true;
		}
	}
	return has_calls;
}

/* The same with the time that an analysis has sampled in MPI. */
static bool take_out_mpi_samples(const struct pc_result *merge, struct pc_shares ranks)
{
	bool has_samples = false;

	for (size_t i = 0; i < ranks.size; i++) {
		const struct pc_analysis *analysis = merge->reports.items[i]->analysis;
		struct pc_amount *time = &ranks.items[i]->calls.wall_ns;
		double mpi_ns = 0;

		if (!analysis)
			continue;
		PC_FOR_EACH (thread, analysis->threads)
			mpi_ns = MAX(mpi_ns, (double)thread->mpi_ns * pc_thread_slowdown(thread));
		*time = pc_real(MAX(0, pc_amount_to_double(*time) - mpi_ns));
		has_samples |= mpi_ns > 0;
	}
	return has_samples;
}

struct pc_slowest_rank pc_slowest_rank_of(const struct pc_result *merge)
{
	struct pc_arena *arena = merge->arena;
	struct pc_slowest_rank slowest = { 0 };
	struct pc_shares ranks = { 0 };

	PC_FOR_EACH (report, merge->reports) {
		struct pc_share rank = { .calls.wall_ns =
			                         (*report)->is_lost
			                                 ? PC_NO_AMOUNT
			                                 : pc_whole((*report)->elapsed_ns) };

		PC_APPEND(arena, ranks, pc_arena_copy(arena, &rank, sizeof(rank)));
	}
	if (!ranks.size || !merge->elapsed_spread_ns.max.kind || arena->has_failed)
		return slowest;

	slowest.is_outside_mpi =
		take_out_mpi_calls(merge, ranks) || take_out_mpi_samples(merge, ranks);
	struct pc_spread spread = pc_spread_of_wall_time(arena, ranks);
	slowest.time_ns = pc_amount_to_double(spread.max);
	slowest.median_ns = pc_amount_to_double(spread.median);
	for (size_t i = 0; !slowest.report && i < ranks.size; i++)
		if (pc_amount_compare(ranks.items[i]->calls.wall_ns, spread.max) == 0)
			slowest.report = merge->reports.items[i];
	return slowest;
}

static bool is_named(const struct pc_event *event, const char *name)
{
	size_t length = strlen(name);

	return strncasecmp(event->name, name, length) == 0 &&
	       (!event->name[length] || event->name[length] == ':');
}

const struct pc_count *pc_thread_load(const struct pc_share *thread)
{
	static const char *const names[] = { "task-clock", "cpu-clock", "cycles" };

	for (size_t i = 0; i < PC_LENGTH(names); i++)
		PC_FOR_EACH (count, thread->counts)
			if (count->value.kind && is_named(count->event, names[i]))
				return count;
	PC_FOR_EACH (count, thread->counts)
		if (count->value.kind)
			return count;
	return NULL;
}

/* All are compared by the event of the first, which *most is NULL before. */
static bool take_if_busier(const struct pc_count **most, const struct pc_share *thread)
{
	const struct pc_count *load =
		*most ? pc_counts_find(thread->counts, (*most)->event, 0) : pc_thread_load(thread);

	if (!load || (*most && pc_amount_compare(load->value, (*most)->value) <= 0))
		return false;
	*most = load;
	return true;
}

const struct pc_share *pc_busiest_thread(const struct pc_result *result)
{
	const struct pc_share *busiest = NULL;
	const struct pc_count *most = NULL;

	PC_FOR_EACH (thread, result->shares)
		if (result->breakdown == PC_PER_THREAD && (*thread)->id > 0 &&
		    take_if_busier(&most, *thread))
			busiest = *thread;
	return busiest;
}

const struct pc_result *pc_report_of_busiest_thread(const struct pc_result *merge)
{
	const struct pc_result *busiest = NULL;
	const struct pc_count *most = NULL;

	PC_FOR_EACH (report, merge->reports)
		if ((*report)->busiest_thread && take_if_busier(&most, (*report)->busiest_thread))
			busiest = *report;
	return busiest;
}

/* The thread that waits longest is a fast one, so regions that wait are left out. */
const struct pc_region *pc_least_balanced_region(const struct pc_result *result)
{
	const struct pc_region *worst = NULL;
	int64_t most_ns = 0;

	PC_FOR_EACH (region, result->regions) {
		const struct pc_balance *balance = &region->balance;

		if (balance->threads < 2 || balance->slowest_tid <= 0 ||
		    pc_region_is_waiting(region->path))
			continue;
		int64_t behind_ns = balance->most_work_ns - balance->work_ns / balance->threads;
		if (behind_ns > most_ns) {
			most_ns = behind_ns;
			worst = region;
		}
	}
	return worst;
}
