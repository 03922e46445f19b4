#include "daemon/sampling/census.h"

#include <sys/param.h>

/* Keeps the ranges, unless the room is 0. */
static bool make_room(struct census *census, struct sampled_process *process, size_t room)
{
	struct code_range *ranges =
		room ? ledger_alloc(census->ledger, room * sizeof(*ranges)) : NULL;

	if (room && !ranges)
		return false;
	process->n_ranges = MIN(process->n_ranges, room);
	if (process->n_ranges)
		memcpy(ranges, process->ranges, process->n_ranges * sizeof(*ranges));
	ledger_free(census->ledger, process->ranges, process->room * sizeof(*ranges));
	process->ranges = ranges;
	process->room = room;
	return true;
}

static void release(struct census *census, struct sampled_process *process)
{
	if (--process->refcount)
		return;
	make_room(census, process, 0);
	HASH_DEL(census->processes, process);
	ledger_free(census->ledger, process, sizeof(*process));
}

void census_remove(struct census *census, struct sampled_thread *thread)
{
	release(census, thread->process);
	HASH_DEL(census->threads, thread);
	ledger_free(census->ledger, thread, sizeof(*thread));
}

void census_clear(struct census *census)
{
	while (census->threads)
		census_remove(census, census->threads);
}

size_t census_count_threads(const struct census *census)
{
	return census->threads ? HASH_COUNT(census->threads) - 1 : 0;
}

static struct sampled_thread *find_or_enter(struct census *census, pid_t pid, pid_t tid)
{
	struct sampled_process *process;
	struct sampled_thread *thread;

	HASH_FIND_INT(census->threads, &tid, thread);
	if (thread && thread->process->pid == pid)
		return thread;
	/* Its id has been used again, and the record of its exit was lost. */
	if (thread)
		census_remove(census, thread);

	HASH_FIND_INT(census->processes, &pid, process);
	if (!process) {
		if (!(process = ledger_alloc(census->ledger, sizeof(*process))))
			return NULL;
		process->pid = pid;
		HASH_ADD_INT(census->processes, pid, process);
	}
	process->refcount++;

	if (!(thread = ledger_alloc(census->ledger, sizeof(*thread)))) {
		release(census, process);
		return NULL;
	}
	thread->tid = tid;
	thread->process = process;
	HASH_ADD_INT(census->threads, tid, thread);
	return thread;
}

struct sampled_thread *census_thread(struct census *census, pid_t pid, pid_t tid)
{
	struct sampled_thread *thread = find_or_enter(census, pid, tid);

	census->lacks_threads |= !thread;
	return thread;
}

bool census_inherit(struct census *census, struct sampled_process *process,
                    const struct sampled_process *parent)
{
	make_room(census, process, 0);
	process->has_earlier_memory = parent && parent->has_earlier_memory;
	if (!parent || !parent->n_ranges)
		return true;
	if (!make_room(census, process, parent->n_ranges))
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

bool census_map(struct census *census, struct sampled_process *process, struct code_range range)
{
	if (process->n_ranges + 2 > process->room && process->room < CODE_RANGES_MAX)
		make_room(census, process, MIN(2 * process->n_ranges + 8, CODE_RANGES_MAX));
	if (!process->ranges)
		return false;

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
