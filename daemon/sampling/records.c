#include "daemon/sampling/records.h"

#include <sys/param.h>

struct task_record {
	struct perf_event_header header;
	pid_t pid, parent_pid, tid, parent_tid;
};

struct name_record {
	struct perf_event_header header;
	pid_t pid, tid;
	char name[];
};

struct mapping_record {
	struct perf_event_header header;
	pid_t pid, tid;
	uint64_t start, length, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
};

struct loss_record {
	struct perf_event_header header;
	uint64_t event_id, count;
};

static const struct record_trailer *trailer_of(struct ring_record record)
{
	return (const struct record_trailer *)((const char *)record.whole + record.header.size) - 1;
}

uint64_t record_event_id(struct ring_record record)
{
	return record.header.type == PERF_RECORD_SAMPLE
	               ? ((const struct sample_record *)record.whole)->event_id
	               : trailer_of(record)->event_id;
}

uint64_t record_n_samples(struct ring_record record)
{
	return record.header.type == PERF_RECORD_LOST
	               ? ((const struct loss_record *)record.whole)->count
	               : record.header.type == PERF_RECORD_SAMPLE;
}

/* Whether it has a text at that offset, which ends before the trailer. */
static bool has_text(struct ring_record record, size_t offset)
{
	size_t end = record.header.size - sizeof(struct record_trailer);

	return offset < end && memchr((const char *)record.whole + offset, 0, end - offset);
}

/* Code without frame pointers yields data for callers, so a chain ends where it leaves code. */
static bool add_chain(struct thread_maps *maps, const struct sampled_process *process,
                      uint64_t thread, const struct sample *sample)
{
	uint64_t words[1 + 2 * PERF_MAX_STACK_DEPTH];
	size_t n_words = 1;

	words[0] = thread;
	for (size_t i = 0; i < sample->depth; i++) {
		/* A return address may belong to the function after the call. */
		uint64_t address = sample->chain[i] - (i > 0);
		const struct code_range *code = process_code_at(process, address);
		bool is_initial = i == 0 && process->has_initial_maps;

		if (!code && !is_initial)
			break;
		words[n_words++] = code ? code->file : PC_FILE_INITIAL;
		words[n_words++] = code ? address - code->start + code->offset : address;
	}
	if (n_words == 1) {
		words[n_words++] = PC_FILE_UNKNOWN;
		words[n_words++] = 0;
	}
	return stack_table_add_sample(maps->stack_table, words, n_words, sample->weight);
}

/* Each of these returns whether there was room for all that the record says. */
static bool on_sample(struct thread_maps *maps, struct sample_format format,
                      struct ring_record record, unsigned pass)
{
	struct sample sample;

	if (!sample_parse(record, format.period, format.copies != NULL, &sample)) {
		maps->stack_table->lost++;
		return true;
	}

	struct sampled_thread *thread = thread_maps_find_or_add(maps, sample.pid, sample.tid);
	if (!thread || pass < thread->pass)
		return thread != NULL;
	thread->pass = pass;
	if (!thread->interned)
		thread->interned = stack_table_add_thread(maps->stack_table, thread->process->pid,
		                                          thread->tid, thread->name);
	uint64_t number = thread->interned ? thread->interned->number : 0;

	/* Without room for its copy, a sample still counts for its own function. */
	return (format.copies &&
	        stack_copies_add(format.copies, thread->process, number, &sample)) ||
	       add_chain(maps, thread->process, number, &sample);
}

static bool on_birth(struct thread_maps *maps, const struct task_record *birth, unsigned pass)
{
	/* Finding the parent could then replace the child. */
	if (birth->tid == birth->parent_tid)
		return true;

	struct sampled_thread *child = thread_maps_find_or_add(maps, birth->pid, birth->tid);
	const struct sampled_thread *parent =
		child ? thread_maps_find_or_add(maps, birth->parent_pid, birth->parent_tid) : NULL;
	if (!parent)
		return false;
	child->pass = MAX(child->pass, pass);
	memcpy(child->name, parent->name, sizeof(child->name));
	return child->process == parent->process ||
	       thread_maps_inherit(maps, child->process, parent->process);
}

/* The kernel ends sampling at a setuid exec with what looks like an exit: see tracking_event.h. */
static void on_exit_of(struct thread_maps *maps, const struct task_record *task)
{
	struct sampled_thread *thread;

	HASH_FIND_INT(maps->threads, &task->tid, thread);
	if (!thread)
		return;
	maps->stack_table->hidden += thread->has_just_execed;
	thread_maps_remove(maps, thread);
}

static bool on_name(struct thread_maps *maps, const struct name_record *record)
{
	struct sampled_thread *thread = thread_maps_find_or_add(maps, record->pid, record->tid);

	if (!thread)
		return false;
	snprintf(thread->name, sizeof(thread->name), "%s", record->name);
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		thread_maps_inherit(maps, thread->process, NULL);
		thread->has_just_execed = true;
		thread->interned = NULL;
	}
	if (thread->interned)
		memcpy(thread->interned->name, thread->name, sizeof(thread->name));
	return true;
}

static bool on_mapping(struct thread_maps *maps, const struct mapping_record *record,
                       uint64_t time_ns)
{
	struct sampled_thread *thread = thread_maps_find_or_add(maps, record->pid, record->tid);
	uint64_t age_ns = pc_now_ns() - time_ns;

	if (!thread)
		return false;
	thread->has_just_execed = false;

	struct code_range range = {
		.start = record->start,
		.end = record->start + record->length,
		.file = stack_table_add_file(maps->stack_table, record->path, record->inode,
		                             pc_date_ns() - age_ns),
		.offset = record->offset,
	};
	return thread_maps_add_range(maps, thread->process, range) && range.file != PC_FILE_UNKNOWN;
}

void record_apply(struct thread_maps *maps, struct sample_format format, struct ring_record record,
                  unsigned pass)
{
	const void *whole = record.whole;
	bool had_room = true;

	switch (record.header.type) {
	case PERF_RECORD_SAMPLE:
		had_room = on_sample(maps, format, record, pass);
		break;
	case PERF_RECORD_FORK:
		had_room = on_birth(maps, whole, pass);
		break;
	case PERF_RECORD_EXIT:
		on_exit_of(maps, whole);
		break;
	case PERF_RECORD_COMM:
		had_room = has_text(record, offsetof(struct name_record, name)) &&
		           on_name(maps, whole);
		break;
	case PERF_RECORD_MMAP2:
		had_room = has_text(record, offsetof(struct mapping_record, path)) &&
		           on_mapping(maps, whole, trailer_of(record)->time_ns);
		break;
	case PERF_RECORD_LOST:
		maps->stack_table->lost += ((const struct loss_record *)whole)->count;
		break;
	case PERF_RECORD_THROTTLE:
		maps->stack_table->throttled++;
		break;
	default:
		break;
	}
	maps->stack_table->dropped += !had_room;
}
