/*
 * What the kernel records of the tasks that inherit a session's counters: their births, names and
 * exits, and on some kernels what each has counted by its exit.
 *
 * An inherited event can have a ring only if it is bound to a CPU, which the session's own are not.
 * So each attached thread gets a dummy event on each CPU, and those of one CPU share a ring.
 *
 * The counts come from further events on each CPU, called reporters. Only software events have
 * them, since hardware ones would take counters. An exiting task writes to the rings of all CPUs'
 * reporters, under each reporter's lock, so no two can share a ring.
 */
#pragma once

#include "daemon/counting/counters.h"
#include "daemon/loop.h"

enum thread_record_kind {
	THREAD_BORN,
	THREAD_NAMED,
	THREAD_EXECED, /* with its new name */
	THREAD_MAPPED_CODE,
	THREAD_EXITED,
	THREAD_REPORTED, /* after its exit, by each reporter of its context */
};

struct thread_record {
	enum thread_record_kind kind;
	uint64_t time_ns;
	pid_t pid, tid;
	pid_t creator; /* the thread that started it */
	char name[16];

	size_t event; /* in the open list */
	struct counter_reading reading;
};

/* Tasks with counters that have just been attached. The first two must outlive what is opened. */
struct counted_tasks {
	const struct client *client; /* pays */
	const struct open_list *open_list;
	const struct counters *counters;
	bool awaits_exec;
};

/* Bit i: event i of the open list can have reporters. */
uint64_t thread_records_reportable(const struct counted_tasks *tasks);

struct thread_records;

/* Opens nothing yet. The callback comes from the loop, soon after a record. NULL without memory. */
struct thread_records *thread_records_new(size_t n_contexts, uint64_t reported,
                                          event_callback_fn on_news, void *data);

/* In a fiber, this yields. */
void thread_records_free(struct thread_records *records);

/* What they hold once they are open, while that many tasks have inherited them. */
struct footprint thread_records_footprint(const struct thread_records *records, size_t n_heirs);

/* In each context. */
unsigned thread_records_n_reporters(const struct thread_records *records);

/* Call once for each context. Its thread may have exited, which gives -ESRCH. */
int thread_records_attach(struct thread_records *records, const struct counted_tasks *tasks,
                          size_t context);

/* Whether the record of a birth or an exit may have been lost, up to the latest take. */
bool thread_records_may_be_lost(const struct thread_records *records);

/* Hands over all so far, oldest first. False if it ran out of time. */
bool thread_records_take(struct thread_records *records, uint64_t deadline_ns,
                         void (*on_record)(void *data, const struct thread_record *record),
                         void *data);
