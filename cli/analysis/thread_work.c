/*
 * With OpenMP regions, a team's work is what lies in them, and the rest of the main thread's work
 * is serial. Other threads are judged by their samples: they are a team if they run the same
 * functions at the same time. So a thread that only logs or reads input is never taken for an idle
 * worker.
 */
#include "cli/analysis/thread_work.h"

#include <string.h>
#include <sys/param.h>

#include "cli/analysis/parallelism.h"
#include "cli/analysis/runtimes.h"
#include "libclient/interpose/default_adapter.h"
#include "libclient/results/region_balance.h"

#define LEAST_SHARE_OF_OTHERS 0.02 /* in a function's samples, for it to be shared */
#define LEAST_SHARED_WORK 0.2      /* of a thread's own, for it to be in the team */
#define LEAST_WORK 0.02            /* of the busiest thread's, for the same */
#define LEAST_TOGETHER 0.05        /* of a worker's time, for the main thread to be one too */
#define LITTLE_POLLING 0.02        /* of a thread's work */
#define MOST_UNSEEN 0.1            /* of the workers' work */

struct thread {
	struct scanned_thread *scanned;
	struct pc_thread_time *time;
	struct process *process;
	double sampled_ns[CODE_KINDS];
	double shared_ns;           /* work in functions that other threads run too */
	double parallel_ns, mpi_ns; /* wall time, from regions */
};

struct process {
	struct threads PC_LIST(struct thread *) threads;
	struct thread *main;
};

struct division {
	struct pc_arena scratch;
	struct thread_scan *scan;
	struct pc_map *threads, *processes, *function_sums;
	struct process_list PC_LIST(struct process *) list;
};

/* It is zeroed on first use. NULL without memory. */
static void *item_at(struct division *all, struct pc_map **map, intptr_t a, intptr_t b, size_t size)
{
	intptr_t key[] = { a, b };
	void **item = pc_map_value(&all->scratch, map, key, sizeof(key));

	if (item && !*item)
		*item = pc_arena_alloc(&all->scratch, size);
	return item ? *item : NULL;
}

static struct thread *thread_of(struct division *all, pid_t pid, pid_t tid)
{
	struct thread *thread = item_at(all, &all->threads, pid, tid, sizeof(*thread));
	struct process *process = item_at(all, &all->processes, pid, 0, sizeof(*process));

	if (!thread || !process || thread->time)
		return thread && thread->time ? thread : NULL;
	if (!(thread->scanned = thread_scan_get(all->scan, pid, tid)))
		return NULL;
	thread->time = &thread->scanned->time;
	thread->process = process;
	if (!process->threads.size)
		PC_APPEND(&all->scratch, all->list, process);
	PC_APPEND(&all->scratch, process->threads, thread);
	process->main = tid == pid ? thread : process->main;
	return thread;
}

/*
 * owner is a thread, or a process for all of its threads. Inlined code counts as its caller, since
 * threads that have only std::vector::operator[] in common are no team.
 */
static double *sum_in(struct division *all, const void *owner, const struct stacks *stacks,
                      const struct stack *stack)
{
	size_t level = stack->depth - 1;

	while (level && stacks_frame_at(stacks, stack, level)->is_inlined)
		level--;

	const struct function *function = &stacks_frame_at(stacks, stack, level)->function;
	return item_at(all, &all->function_sums, (intptr_t)owner,
	               (intptr_t)pc_arena_intern(&all->scratch, function, sizeof(*function)),
	               sizeof(double));
}

static struct thread *thread_of_stack(struct division *all, const struct stacks *stacks,
                                      const struct stack *stack)
{
	const struct sampled_thread *sampled = stacks_thread(stacks, stack->thread);
	struct thread *thread =
		thread_of(all, (pid_t)MAX(sampled->pid, 0), (pid_t)MAX(sampled->tid, 0));

	if (thread && *sampled->name)
		thread->time->name = pc_arena_text(all->scan->arena, sampled->name);
	return thread;
}

static void add_samples(struct division *all, const struct stacks *stacks)
{
	for (int is_second_pass = 0; is_second_pass <= 1; is_second_pass++) {
		for (const struct stack *stack = stacks->items;
		     stack < stacks->items + stacks->count; stack++) {
			enum code_kind kind = code_kind_of_stack(stacks, stack);
			struct thread *thread = thread_of_stack(all, stacks, stack);
			double *own = thread ? sum_in(all, thread, stacks, stack) : NULL;
			double *of_all = own ? sum_in(all, thread->process, stacks, stack) : NULL;
			double ns = (double)stack->weight;

			if (!of_all)
				return;
			if (!is_second_pass) {
				thread->sampled_ns[kind] += ns;
				*own += ns;
				*of_all += ns;
			} else if (kind == CODE_WORK &&
			           *of_all - *own >= LEAST_SHARE_OF_OTHERS * *of_all) {
				thread->shared_ns += ns;
			}
		}
	}
}

static bool is_outermost(const struct pc_path *path, bool (*is_of_kind)(const struct pc_path *))
{
	bool is_inside = false;

	for (const struct pc_path *around = path->parent; around; around = around->parent)
		is_inside |= is_of_kind(around);
	return is_of_kind(path) && !is_inside;
}

static bool are_parallel_regions_whole(const struct pc_result *result)
{
	PC_FOR_EACH (region, result->regions)
		if (strcmp(region->path->name, PC_UNTIMED_REGION) == 0)
			return false;
	return true;
}

static void add_regions(struct division *all, struct pc_result *result)
{
	bool are_whole = are_parallel_regions_whole(result);

	if (!are_whole)
		PC_APPEND(result->arena, result->notes,
		          pc_arena_text(result->arena, "parallel regions came too fast to be timed "
		                                       "to the end, so their figures are of "
		                                       "the start alone; --regions openmp times "
		                                       "them all, but slows the program"));
	PC_FOR_EACH (region, result->regions) {
		bool is_parallel = are_whole && is_outermost(region->path, pc_region_is_openmp);
		bool is_mpi = is_outermost(region->path, pc_region_is_mpi) &&
		              !pc_region_is_mpi_start(region->path);

		for (size_t i = 0; (is_parallel || is_mpi) && i < region->shares.size; i++) {
			const struct pc_share *share = region->shares.items[i];
			struct thread *thread = thread_of(all, share->pid, share->id);

			if (thread)
				*(is_mpi ? &thread->mpi_ns : &thread->parallel_ns) +=
					(double)share->balance.work_ns;
		}
	}
}

static void set_sampled_times(struct thread *thread)
{
	double *ns = thread->sampled_ns;
	enum code_kind poller = ns[CODE_MPI] > ns[CODE_OPENMP] ? CODE_MPI : CODE_OPENMP;

	ns[ns[poller] > 0 ? poller : CODE_WORK] += ns[CODE_POLLING];
	thread->time->work_ns = (int64_t)ns[CODE_WORK];
	thread->time->openmp_ns = (int64_t)ns[CODE_OPENMP];
	thread->time->mpi_ns = (int64_t)(thread->mpi_ns > 0 ? thread->mpi_ns : ns[CODE_MPI]);

	/* libgomp spins in user mode. MPI and libomp yield, and their time in the kernel is
	 * waiting. */
	bool polls =
		ns[poller] > 0 && ns[CODE_POLLING] + ns[CODE_MPI] > LITTLE_POLLING * ns[CODE_WORK];
	double outside_ns = (double)thread->time->cpu_ns - ns[CODE_MPI] - ns[CODE_OPENMP];
	thread->time->busy_ns = (int64_t)(polls ? ns[CODE_WORK] : MAX(ns[CODE_WORK], outside_ns));
}

static double busy_ns(const struct thread *thread)
{
	return (double)thread->time->busy_ns;
}

/*
 * Regions have wall time, of which some may have been spent queued for a CPU. The main thread was
 * queued there at least as much as on average, and probably as much as the workers were.
 */
static double main_time_in_team(const struct thread *main, double workers_slowdown)
{
	double wall_ns = main->parallel_ns;

	return wall_ns -
	       MAX(wall_ns - wall_ns / pc_thread_slowdown(main->time),
	           MIN(wall_ns - wall_ns / workers_slowdown, (double)main->time->queued_ns));
}

/* Wall time also shows a thread that is slow for sleeping, but only samples are safe from queueing.
 */
static bool divide_openmp(const struct process *process)
{
	double wall_ns = 0, work_ns = 0, queued_ns = 0;
	struct thread *main = process->main;

	PC_FOR_EACH (thread, process->threads) {
		bool is_worker = (*thread)->parallel_ns > 0 && *thread != main;

		wall_ns += is_worker ? (*thread)->parallel_ns : 0;
		work_ns += is_worker ? busy_ns(*thread) : 0;
		if ((*thread)->parallel_ns > 0)
			queued_ns += pc_thread_queued_ns((*thread)->time);
	}
	if (wall_ns <= 0)
		return false;

	bool was_queued = queued_ns > LITTLE_QUEUEING * (wall_ns + (main ? main->parallel_ns : 0));
	PC_FOR_EACH (thread, process->threads)
		if ((*thread)->parallel_ns > 0)
			(*thread)->time->team_ns =
				MAX(1, was_queued ? (*thread)->time->work_ns
			                          : (int64_t)(*thread)->parallel_ns);
	if (!main || main->parallel_ns <= 0)
		return true;

	double in_team_ns = main_time_in_team(main, MAX(1, wall_ns / work_ns));
	main->time->serial_ns = (int64_t)MAX(0, busy_ns(main) - in_team_ns);
	if (was_queued)
		main->time->team_ns = MIN(main->time->team_ns, (int64_t)in_team_ns);
	return true;
}

static bool is_worker(const struct thread *thread, double most_work_ns)
{
	double work = thread->sampled_ns[CODE_WORK];

	return thread != thread->process->main && work > 0 && work >= LEAST_WORK * most_work_ns &&
	       thread->shared_ns >= LEAST_SHARED_WORK * work;
}

/* The main thread either works along with the others, or waits for them. */
static void divide_main(struct thread *main, double mean_work_ns)
{
	double slowdown = pc_thread_slowdown(main->time), work = main->sampled_ns[CODE_WORK];
	double alone = MIN(busy_ns(main), (double)main->scanned->alone_ns / slowdown);

	if ((double)main->scanned->together_ns / slowdown < LEAST_TOGETHER * mean_work_ns ||
	    main->shared_ns <= 0) {
		main->time->serial_ns = (int64_t)alone;
		return;
	}

	/* Later on, working alone on the team's code is what a slow member does. */
	double serial = MIN(alone, MAX((double)main->scanned->alone_at_first_ns / slowdown,
	                               work - main->shared_ns));
	main->time->serial_ns = (int64_t)serial;
	main->time->team_ns = (int64_t)MAX(0, work - serial);
}

static void divide_by_samples(const struct process *process)
{
	double most = 0, sum = 0, unseen = 0, n_workers = 0;
	int64_t last_born_ns = 0, first_gone_ns = INT64_MAX;

	PC_FOR_EACH (thread, process->threads)
		most = MAX(most, (*thread)->sampled_ns[CODE_WORK]);
	PC_FOR_EACH (thread, process->threads) {
		const struct scanned_thread *scanned = (*thread)->scanned;

		if (!scanned->n_scans)
			unseen += (*thread)->sampled_ns[CODE_WORK];
		if (!scanned->n_scans || !is_worker(*thread, most))
			continue;
		n_workers++;
		sum += (*thread)->sampled_ns[CODE_WORK];
		last_born_ns = MAX(last_born_ns, scanned->born_ns);
		first_gone_ns = MIN(first_gone_ns, scanned->seen_ns);
	}

	/* Where threads come and go between the scans, the main thread only seems to be alone. */
	if (n_workers == 0 || unseen > MOST_UNSEEN * sum)
		return;
	if (process->main)
		divide_main(process->main, sum / n_workers);

	/* Threads that came and went in turn cannot be compared. */
	bool is_one_team = last_born_ns < first_gone_ns;
	PC_FOR_EACH (thread, process->threads) {
		if (!is_one_team)
			(*thread)->time->team_ns = 0;
		else if ((*thread)->scanned->n_scans && is_worker(*thread, most))
			(*thread)->time->team_ns = (*thread)->time->work_ns;
	}
}

static double work_of(const struct process *process)
{
	double ns = 0;

	PC_FOR_EACH (thread, process->threads)
		ns += (*thread)->sampled_ns[CODE_WORK];
	return ns;
}

/* Whether several processes did real work, one after the other. They are in the order of birth. */
static bool ran_in_turn(const struct division *all)
{
	int64_t last_seen_ns = 0;
	double total_ns = 0;
	size_t count = 0;

	PC_FOR_EACH (process, all->list)
		total_ns += work_of(*process);
	PC_FOR_EACH (process, all->list) {
		const struct thread *main = (*process)->main;

		if (work_of(*process) <= LEAST_WORK * total_ns)
			continue;
		if (!main || !main->scanned->n_scans || main->scanned->born_ns < last_seen_ns)
			return false;
		last_seen_ns = main->scanned->seen_ns;
		count++;
	}
	return count > 1;
}

static bool has_team(const struct process *process)
{
	PC_FOR_EACH (thread, process->threads)
		if ((*thread)->time->team_ns || (*thread)->time->serial_ns)
			return true;
	return false;
}

/* In a script that runs a threaded program, the programs with one thread are serial parts. */
static void divide_script(const struct division *all)
{
	bool any_has_team = false;

	PC_FOR_EACH (process, all->list)
		any_has_team |= has_team(*process);
	PC_FOR_EACH (process, all->list)
		if (any_has_team && (*process)->threads.size == 1 && (*process)->main)
			(*process)->main->time->serial_ns = (int64_t)busy_ns((*process)->main);
}

void thread_work_divide(struct pc_result *result, struct thread_scan *scan,
                        const struct stacks *stacks)
{
	struct division all = { .scan = scan };

	for (size_t i = 0; i < scan->threads.size; i++)
		thread_of(&all, scan->threads.items[i]->time.pid, scan->threads.items[i]->time.tid);
	add_samples(&all, stacks);
	add_regions(&all, result);
	PC_FOR_EACH (process, all.list) {
		PC_FOR_EACH (thread, (*process)->threads)
			set_sampled_times(*thread);
		if (!divide_openmp(*process))
			divide_by_samples(*process);
	}
	if (ran_in_turn(&all)) {
		result->ran_in_turn = true;
		divide_script(&all);
	}
	PC_FOR_EACH (process, all.list) {
		PC_FOR_EACH (thread, (*process)->threads) {
			if ((*process)->main)
				(*thread)->time->rank = (*process)->main->time->rank;
			PC_APPEND(result->arena, result->analysis->threads, *(*thread)->time);
		}
	}
	result->arena->has_failed |= all.scratch.has_failed;
	pc_arena_clear(&all.scratch);
}
