#include "cli/process_origin.h"

#include <sys/param.h>

#include "cli/process_tree.h"
#include "libclient/support/job_environment.h"

enum {
	SHORTEST_PAUSE_MS = 10,
	PAUSE_PER_LOOK = 100,
	DEPTH_MAX = 64,
};

struct process_origin process_origin_of(pid_t pid)
{
	struct process_origin origin = { .job = pc_job_of_process(pid),
		                         .rank = pc_rank_of_process(pid) };

	if (pc_read_line(origin.name.text, sizeof(origin.name.text), "/proc/%d/comm", pid) < 0)
		*origin.name.text = '\0';
	return origin;
}

void process_origin_apply(const struct process_origin *origin, struct pc_result *result)
{
	if (!*result->job)
		result->job = pc_arena_text(result->arena, origin->job.text);
	if (result->rank == PC_UNKNOWN)
		result->rank = origin->rank;
}

/* Until its exec, a rank has its launcher's environment. So each look asks again. */
static int32_t learn_rank(struct rank_finder *finder, pid_t pid, int32_t parents_rank)
{
	int32_t rank = pc_rank_of_process(pid);
	void **place = pc_map_value(&finder->arena, &finder->ranks, &pid, sizeof(pid));

	if (place && !*place && (*place = PC_NEW(&finder->arena, int32_t)))
		*(int32_t *)*place = parents_rank;
	if (!place || !*place)
		return rank;
	if (rank != PC_UNKNOWN)
		*(int32_t *)*place = rank;
	return *(int32_t *)*place;
}

struct parent {
	struct rank_finder *finder;
	int32_t rank;
	unsigned depth;
};

static void look_at(void *data, pid_t pid)
{
	const struct parent *parent = data;
	struct parent own = { parent->finder, learn_rank(parent->finder, pid, parent->rank),
		              parent->depth + 1 };

	if (own.depth < DEPTH_MAX)
		process_visit(pid, (struct process_visitor){ .child = look_at, .data = &own });
}

void rank_finder_look(struct rank_finder *finder, const pid_t *roots, size_t n_roots)
{
	struct timespec before, after;

	if (pc_now_ns() < finder->next_look_ns)
		return;
	/* CPU time, since on a busy machine a short look can take long. */
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &before);
	for (size_t i = 0; i < n_roots; i++)
		look_at(&(struct parent){ finder, PC_UNKNOWN, 0 }, roots[i]);
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &after);
	finder->next_look_ns =
		pc_now_ns() +
		MAX(SHORTEST_PAUSE_MS * PC_NS_PER_MS,
	            PAUSE_PER_LOOK * (pc_timespec_ns(after) - pc_timespec_ns(before)));
}

void rank_finder_apply(struct rank_finder *finder, struct pc_result *result)
{
	PC_FOR_EACH (item, result->shares) {
		struct pc_share *thread = *item;
		void **place = pc_map_value(&finder->arena, &finder->ranks, &thread->pid,
		                            sizeof(thread->pid));
		const int32_t *rank = place ? *place : NULL;

		if (rank && *rank != PC_UNKNOWN && !thread->launch)
			thread->launch = pc_launch_intern(result->arena, result->job, *rank);
	}
	result->arena->has_failed |= finder->arena.has_failed;
}
