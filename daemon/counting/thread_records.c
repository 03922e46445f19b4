#include "daemon/counting/thread_records.h"

#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "daemon/counting/opener_client.h"
#include "daemon/counting/ring.h"
#include "daemon/fiber.h"
#include "proto/error.h"

enum {
	/* The largest hold the records of PC_LATER_THREADS_MAX threads, if pcd gets no CPU
	 * meanwhile. */
	CPU_RING_MAX = 512 << 10,
	REPORT_RING_MAX = 256 << 10,
	RINGS_BUDGET = 2 << 20, /* for each of the two kinds, unless that leaves each too small */
	CPU_RING_MIN = 32 << 10,
	REPORT_SIZE = 64,

	/* The kernel copies a context's reporters at each birth, which takes the program's time. */
	REPORTERS_PER_CONTEXT_MAX = 256,
	REPORTERS_MAX = 2048,
};

/* Each is followed by a struct record_trailer. */
union kernel_record {
	struct perf_event_header header;
	struct {
		struct perf_event_header header;
		uint32_t pid, ppid, tid, ptid;
	} task;
	struct {
		struct perf_event_header header;
		uint32_t pid, tid;
		union {
			char name[16];
			struct counter_reading reading;
		};
	} own;
};

struct source {
	struct ring ring;
	size_t event; /* of a reporter */
};

struct thread_records {
	event_callback_fn on_news;
	void *data;
	uint64_t reported;
	size_t n_contexts, n_cpus;
	size_t n_reporters; /* in each context */
	size_t n_fds;
	int *fds;
	struct source **busy; /* room for thread_records_take() */
	size_t n_sources;
	struct source sources[]; /* one for each CPU, and then one for each reporter */
};

/*
 * From Linux 5.13 to 6.18, an exiting task has lost its context by the time that its count would be
 * recorded, and the record is left out. Commit c418d8b4d7a4 mends that. The version only saves the
 * cost of asking in vain: a thread counts as reported only once all of its reports have come.
 */
static bool kernel_reports_exits(void)
{
	struct utsname system;

	return uname(&system) == 0 && strverscmp(system.release, "6.19") >= 0;
}

uint64_t thread_records_reportable(const struct counted_tasks *tasks)
{
	const struct counters *counters = tasks->counters;
	struct pc_cpuset cpus;
	uint64_t events = 0;
	size_t count = 0;

	if (!kernel_reports_exits() || pc_cpuset_present(&cpus) < 0)
		return 0;
	for (size_t i = 0; i < counters->n_events; i++) {
		/* One in a group with hardware events counts only while those do. */
		if (tasks->open_list->events[i].type == PERF_TYPE_SOFTWARE &&
		    !group_size(counters->contexts->counter_refs[i].group)) {
			events |= UINT64_C(1) << i;
			count++;
		}
	}

	size_t per_context = count * pc_cpuset_count(&cpus);
	bool fits = count < PC_EVENTS_MAX && per_context <= REPORTERS_PER_CONTEXT_MAX &&
	            per_context * counters->n_contexts <= REPORTERS_MAX;
	return fits ? events : 0;
}

struct thread_records *thread_records_new(size_t n_contexts, uint64_t reported,
                                          event_callback_fn on_news, void *data)
{
	struct pc_cpuset cpus;

	/* Offline ones too, since a task may run there later. */
	if (pc_cpuset_present(&cpus) < 0)
		return NULL;

	size_t n_cpus = pc_cpuset_count(&cpus);
	size_t n_reporters = n_cpus * (size_t)__builtin_popcountll(reported);
	size_t n_sources = n_cpus + n_contexts * n_reporters;
	struct thread_records *records =
		calloc(1, sizeof(*records) + n_sources * sizeof(struct source));
	if (!records)
		return NULL;

	*records = (struct thread_records){
		.on_news = on_news,
		.data = data,
		.reported = reported,
		.n_contexts = n_contexts,
		.n_cpus = n_cpus,
		.n_reporters = n_reporters,
		.fds = calloc(n_contexts * (n_cpus + n_reporters), sizeof(int)),
		.busy = calloc(n_sources, sizeof(struct source *)),
		.n_sources = n_sources,
	};
	for (int cpu = -1, i = 0; (cpu = pc_cpuset_next(&cpus, cpu)) >= 0; i++)
		records->sources[i].ring.cpu = cpu;
	if (!records->fds || !records->busy)
		thread_records_free(PC_MOVE(records));
	return records;
}

void thread_records_free(struct thread_records *records)
{
	if (!records)
		return;
	for (size_t i = 0; i < records->n_sources; i++) {
		ring_close(&records->sources[i].ring);
		fiber_yield();
	}
	while (records->n_fds) {
		close(records->fds[--records->n_fds]);
		fiber_yield();
	}
	free(records->fds);
	free(records->busy);
	free(records);
}

static size_t ring_size_within(size_t n_rings, size_t least, size_t most)
{
	size_t page = (size_t)getpagesize(), data = page;

	while (data < least || (2 * data <= most && 2 * data * n_rings <= RINGS_BUDGET))
		data *= 2;
	return page + data;
}

static size_t cpu_ring_size(const struct thread_records *records)
{
	return ring_size_within(records->n_cpus, CPU_RING_MIN, CPU_RING_MAX);
}

/* A thread on each CPU may exit at the same moment. */
static size_t report_ring_size(const struct thread_records *records)
{
	return ring_size_within(records->n_sources - records->n_cpus,
	                        (records->n_cpus + 1) * REPORT_SIZE, REPORT_RING_MAX);
}

struct footprint thread_records_footprint(const struct thread_records *records, size_t n_heirs)
{
	size_t per_task = records->n_cpus + records->n_reporters;

	return (struct footprint){
		.descriptors = records->n_contexts * per_task,
		.memory = records->n_cpus * cpu_ring_size(records) +
		          records->n_contexts * records->n_reporters * report_ring_size(records) +
		          (records->n_contexts + n_heirs) * per_task * BYTES_PER_DESCRIPTOR,
	};
}

unsigned thread_records_n_reporters(const struct thread_records *records)
{
	return (unsigned)records->n_reporters;
}

/* The record of an exit wakes the daemon, so its reports need not. */
static int open_on_cpu(struct thread_records *records, struct opener_request *request,
                       struct ring *shared, struct source *reporters)
{
	struct pc_fds fds;

	request->cpu = shared->cpu;
	int r = opener_call(request, -1, "a thread", NULL, &fds);
	for (size_t i = 0; i < fds.count; i++)
		records->fds[records->n_fds++] = fds.fd[i];
	if (r == 0)
		r = ring_join(shared, fds.fd[0], cpu_ring_size(records), records->on_news,
		              records->data);

	for (size_t event = 0, i = 1; r == 0 && i < fds.count; event++) {
		if (!(records->reported >> event & 1))
			continue;
		reporters->event = event;
		r = ring_join(&reporters++->ring, fds.fd[i++], report_ring_size(records), NULL,
		              NULL);
	}
	return r;
}

int thread_records_attach(struct thread_records *records, const struct counted_tasks *tasks,
                          size_t context)
{
	struct source *reporters =
		records->sources + records->n_cpus + context * records->n_reporters;
	struct opener_request request = {
		.operation = OPEN_TASK,
		.flags = OPEN_RECORDING | OPEN_INHERIT | (tasks->awaits_exec ? OPEN_ON_EXEC : 0),
		.client = *tasks->client,
		.pid = tasks->counters->contexts[context].process,
		.tid = tasks->counters->contexts[context].id,
		.n_events = 1,
		.events = { *clock_encoding(false) },
	};
	int r = 0;

	for (size_t i = 0; i < tasks->open_list->n_events; i++)
		if (records->reported >> i & 1)
			request.events[request.n_events++] = tasks->open_list->events[i];
	for (size_t i = 0; r == 0 && i < records->n_cpus; i++, reporters += request.n_events - 1) {
		r = open_on_cpu(records, &request, &records->sources[i].ring, reporters);
		fiber_yield();
	}
	return r;
}

/* Returns false for a record of no interest. */
static bool take_record(struct source *source, struct thread_record *record)
{
	*record = (struct thread_record){ .time_ns = source->ring.next_ns };

	const union kernel_record *raw = ring_take(&source->ring).whole;
	record->pid = (pid_t)raw->own.pid;
	record->tid = (pid_t)raw->own.tid;
	switch (raw->header.type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->kind = raw->header.type == PERF_RECORD_FORK ? THREAD_BORN : THREAD_EXITED;
		record->tid = (pid_t)raw->task.tid;
		record->creator = (pid_t)raw->task.ptid;
		return true;
	case PERF_RECORD_COMM:
		record->kind = raw->header.misc & PERF_RECORD_MISC_COMM_EXEC ? THREAD_EXECED
		                                                             : THREAD_NAMED;
		memcpy(record->name, raw->own.name,
		       strnlen(raw->own.name, sizeof(record->name) - 1));
		return true;
	case PERF_RECORD_MMAP:
		record->kind = THREAD_MAPPED_CODE;
		return true;
	case PERF_RECORD_READ:
		record->kind = THREAD_REPORTED;
		record->event = source->event;
		record->reading = raw->own.reading;
		return true;
	case PERF_RECORD_LOST:
		source->ring.full_at = source->ring.tail;
		return false;
	default:
		return false;
	}
}

/* What led to a record was written before it, so it is in sight if the record is older than now. */
bool thread_records_take(struct thread_records *records, uint64_t deadline_ns,
                         void (*on_record)(void *data, const struct thread_record *record),
                         void *data)
{
	uint64_t horizon_ns = pc_now_ns();
	struct source **busy = records->busy;
	size_t n_busy = 0;

	for (size_t i = 0; i < records->n_sources; i++) {
		ring_refresh(&records->sources[i].ring);
		if (records->sources[i].ring.next_ns <= horizon_ns)
			busy[n_busy++] = &records->sources[i];
	}
	while (n_busy) {
		struct thread_record record;
		size_t oldest = 0;

		for (size_t i = 1; i < n_busy; i++)
			if (busy[i]->ring.next_ns < busy[oldest]->ring.next_ns)
				oldest = i;
		bool is_of_interest = take_record(busy[oldest], &record);
		ring_release(&busy[oldest]->ring);
		if (is_of_interest)
			on_record(data, &record);
		if (busy[oldest]->ring.next_ns > horizon_ns)
			busy[oldest] = busy[--n_busy];
		if (pc_now_ns() > deadline_ns)
			break;
	}
	return !n_busy;
}

/* A report that is lost shows by itself, since its thread then has too few. */
bool thread_records_may_be_lost(const struct thread_records *records)
{
	for (size_t i = 0; i < records->n_cpus; i++)
		if (records->sources[i].ring.full_at)
			return true;
	return false;
}
