#include "daemon/sampling/thread_maps.h"

#include <sys/param.h>

/* Keeps the ranges, unless the room is 0. */
static bool make_room(struct thread_maps *maps, struct sampled_process *process, size_t room)
{
	struct code_range *ranges =
		room ? stack_table_alloc(maps->stack_table, room * sizeof(*ranges)) : NULL;

	if (room && !ranges)
		return false;
	process->n_ranges = MIN(process->n_ranges, room);
	if (process->n_ranges)
		memcpy(ranges, process->ranges, process->n_ranges * sizeof(*ranges));
	stack_table_free(maps->stack_table, process->ranges, process->room * sizeof(*ranges));
	process->ranges = ranges;
	process->room = room;
	return true;
}

static void release(struct thread_maps *maps, struct sampled_process *process)
{
	if (--process->refcount)
		return;
	make_room(maps, process, 0);
	HASH_DEL(maps->processes, process);
	stack_table_free(maps->stack_table, process, sizeof(*process));
}

void thread_maps_remove(struct thread_maps *maps, struct sampled_thread *thread)
{
	release(maps, thread->process);
	HASH_DEL(maps->threads, thread);
	stack_table_free(maps->stack_table, thread, sizeof(*thread));
}

void thread_maps_clear(struct thread_maps *maps)
{
	while (maps->threads)
		thread_maps_remove(maps, maps->threads);
}

size_t thread_maps_count_threads(const struct thread_maps *maps)
{
	return maps->threads ? HASH_COUNT(maps->threads) - 1 : 0;
}

static struct sampled_thread *find_or_enter(struct thread_maps *maps, pid_t pid, pid_t tid)
{
	struct sampled_process *process;
	struct sampled_thread *thread;

	HASH_FIND_INT(maps->threads, &tid, thread);
	if (thread && thread->process->pid == pid)
		return thread;
	/* Its id has been used again, and the record of its exit was lost. */
	if (thread)
		thread_maps_remove(maps, thread);

	HASH_FIND_INT(maps->processes, &pid, process);
	if (!process) {
		if (!(process = stack_table_alloc(maps->stack_table, sizeof(*process))))
			return NULL;
		process->pid = pid;
		HASH_ADD_INT(maps->processes, pid, process);
	}
	process->refcount++;

	if (!(thread = stack_table_alloc(maps->stack_table, sizeof(*thread)))) {
		release(maps, process);
		return NULL;
	}
	thread->tid = tid;
	thread->process = process;
	HASH_ADD_INT(maps->threads, tid, thread);
	return thread;
}

struct sampled_thread *thread_maps_find_or_add(struct thread_maps *maps, pid_t pid, pid_t tid)
{
	struct sampled_thread *thread = find_or_enter(maps, pid, tid);

	maps->lacks_threads |= !thread;
	return thread;
}

bool thread_maps_inherit(struct thread_maps *maps, struct sampled_process *process,
                         const struct sampled_process *parent)
{
	make_room(maps, process, 0);
	process->version = ++maps->last_version;
	process->has_initial_maps = parent && parent->has_initial_maps;
	if (!parent || !parent->n_ranges)
		return true;
	if (!make_room(maps, process, parent->n_ranges))
		return false;
	process->n_ranges = parent->n_ranges;
	memcpy(process->ranges, parent->ranges, parent->n_ranges * sizeof(*parent->ranges));
	return true;
}

/* The first range that ends after the address. */
static size_t first_after(const struct sampled_process *process, uint64_t address)
{
	size_t low = 0, high = process->n_ranges;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (process->ranges[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool thread_maps_add_range(struct thread_maps *maps, struct sampled_process *process,
                           struct code_range range)
{
	if (process->n_ranges + 2 > process->room && process->room < CODE_RANGES_MAX)
		make_room(maps, process, MIN(2 * process->n_ranges + 8, CODE_RANGES_MAX));
	if (!process->ranges)
		return false;

	process->version = ++maps->last_version;
	struct code_range *ranges = process->ranges, pieces[3];
	size_t first = first_after(process, range.start), end = first, n_pieces = 0;

	while (end < process->n_ranges && ranges[end].start < range.end)
		end++;
	if (first < end && ranges[first].start < range.start) {
		pieces[n_pieces] = ranges[first];
		pieces[n_pieces++].end = range.start;
	}
	pieces[n_pieces++] = range;
	if (first < end && ranges[end - 1].end > range.end) {
		pieces[n_pieces] = ranges[end - 1];
		pieces[n_pieces].offset += range.end - ranges[end - 1].start;
		pieces[n_pieces++].start = range.end;
	}

	bool fits = process->n_ranges + n_pieces - (end - first) <= process->room;
	if (!fits) {
		pieces[0] = range;
		n_pieces = first < end;
	}
	memmove(ranges + first + n_pieces, ranges + end,
	        (process->n_ranges - end) * sizeof(*ranges));
	memcpy(ranges + first, pieces, n_pieces * sizeof(*ranges));
	process->n_ranges += n_pieces - (end - first);
	return fits;
}

const struct code_range *process_code_at(const struct sampled_process *process, uint64_t address)
{
	size_t i = first_after(process, address);

	return i < process->n_ranges && process->ranges[i].start <= address ? &process->ranges[i]
	                                                                    : NULL;
}
