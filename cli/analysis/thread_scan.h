/*
 * Following a command's threads in /proc. Only the scheduler knows how long a thread has waited for
 * a CPU, which is what tells a program that sleeps from one that is kept off its CPUs. A thread's
 * times end at the last scan before it exits, and one that lives between two scans is never seen.
 */
#pragma once

#include "libclient/results/result.h"
#include "proto/cpuset.h"

struct scanned_thread {
	struct pc_thread_time time;
	int64_t born_ns; /* the scan before the one that first saw it */
	int64_t seen_ns; /* the last scan that saw it */

	/* Of a main thread: the least time that it was runnable with no other thread, and with one.
	 */
	int64_t alone_ns, together_ns;
	int64_t alone_at_first_ns; /* the part of the former that came before any of the latter */
	unsigned n_scans;
	const struct pc_cpuset *allowed; /* when it was last busy, or NULL */
};

/* Start from zero, but for the first two. */
struct thread_scan {
	struct pc_arena *arena;
	pid_t command;

	struct pc_map *by_id;
	struct scanned_threads PC_LIST(struct scanned_thread *) threads;
	struct pc_pids pending; /* the processes of the scan that is going on */
	int64_t last_ns;
	bool has_times; /* a kernel can be built without them */
};

/*
 * Times count from the command's start. Returns how long all threads were queued since the last
 * scan, or -1 if that is unknown.
 */
int64_t thread_scan_update(struct thread_scan *scan, int64_t now_ns);

/* Those of the threads that did the work, and not those of a launcher or a script. */
struct pc_cpuset thread_scan_allowed_cpus(const struct thread_scan *scan);

/* Adds the thread if no scan has seen it. NULL without memory. */
struct scanned_thread *thread_scan_get(struct thread_scan *scan, pid_t pid, pid_t tid);

/* How many CPUs' time this process's cgroups may use, or 0 if there is no limit. */
double own_cpu_quota(void);
