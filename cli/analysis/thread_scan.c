#include "cli/analysis/thread_scan.h"

#include <limits.h>
#include <sched.h>
#include <string.h>
#include <sys/param.h>

#include "cli/process_tree.h"
#include "libclient/support/job_environment.h"
#include "proto/text.h"

enum {
	THREADS_MAX = 4096, /* as in a profile */
	/* A launcher's child gets its name and its rank only at its exec. */
	SCANS_WITH_NAMES = 3,
	BUSY_FRACTION = 20, /* a thread that ran for less of an interval was only keeping house */
};

struct pass {
	struct thread_scan *scan;
	int64_t now_ns, queued_ns;
};

struct scanned_thread *thread_scan_get(struct thread_scan *scan, pid_t pid, pid_t tid)
{
	pid_t key[] = { pid, tid };
	void **known = pc_map_value(scan->arena, &scan->by_id, key, sizeof(key));

	if (!known || *known)
		return known ? *known : NULL;

	struct scanned_thread *thread = PC_NEW(scan->arena, struct scanned_thread);
	const struct scanned_thread *leader = tid == pid ? NULL : thread_scan_get(scan, pid, pid);
	if (!thread)
		return NULL;
	thread->time = (struct pc_thread_time){
		.pid = pid, .tid = tid, .rank = leader ? leader->time.rank : PC_UNKNOWN, .name = ""
	};
	PC_APPEND(scan->arena, scan->threads, thread);
	return *known = thread;
}

static void note_allowed_cpus(struct thread_scan *scan, struct scanned_thread *thread)
{
	struct pc_cpuset own = { 0 };

	if (sched_getaffinity(thread->time.tid, sizeof(own.words), (cpu_set_t *)own.words) == 0)
		thread->allowed = pc_arena_intern(scan->arena, &own, sizeof(own));
}

struct pc_cpuset thread_scan_allowed_cpus(const struct thread_scan *scan)
{
	struct pc_cpuset all = { 0 };
	bool has_ranks = false;
	int64_t most_ns = 0;

	PC_FOR_EACH (thread, scan->threads) {
		has_ranks |= (*thread)->time.rank != PC_UNKNOWN;
		most_ns = MAX(most_ns, (*thread)->time.cpu_ns);
	}
	PC_FOR_EACH (item, scan->threads) {
		const struct scanned_thread *thread = *item;

		if (thread->allowed && thread->time.cpu_ns >= most_ns / BUSY_FRACTION &&
		    (!has_ranks || thread->time.rank != PC_UNKNOWN))
			pc_cpuset_add_all(&all, thread->allowed);
	}
	if (!pc_cpuset_count(&all))
		sched_getaffinity(0, sizeof(all.words), (cpu_set_t *)all.words);
	return all;
}

static void identify(struct thread_scan *scan, struct pc_thread_time *time)
{
	int32_t rank = time->tid == time->pid ? pc_rank_of_process(time->pid) : PC_UNKNOWN;
	char name[64];

	if (pc_read_line(name, sizeof(name), "/proc/%d/task/%d/comm", time->pid, time->tid) == 0)
		time->name = pc_arena_text(scan->arena, name);
	if (rank != PC_UNKNOWN)
		time->rank = rank;
}

/* Returns for how long the thread has been runnable since the last scan. */
static int64_t scan_thread(struct pass *pass, pid_t pid, pid_t tid)
{
	struct thread_scan *scan = pass->scan;
	char line[96], *rest;

	if (pc_read_line(line, sizeof(line), "/proc/%d/task/%d/schedstat", pid, tid) < 0)
		return 0;
	struct scanned_thread *thread = thread_scan_get(scan, pid, tid);
	if (!thread)
		return 0;
	if (!thread->n_scans)
		thread->born_ns = scan->last_ns;
	if (thread->n_scans++ < SCANS_WITH_NAMES)
		identify(scan, &thread->time);

	/* Both go backwards if another thread has exec'd, and so has taken over the leader's id. */
	int64_t cpu_ns = strtoll(line, &rest, 10), queued_ns = strtoll(rest, NULL, 10);
	int64_t ran_ns = MAX(0, cpu_ns - thread->time.cpu_ns);
	int64_t waited_ns = MAX(0, queued_ns - thread->time.queued_ns);
	thread->time.cpu_ns += ran_ns;
	thread->time.queued_ns += waited_ns;
	thread->seen_ns = pass->now_ns;
	pass->queued_ns += waited_ns;
	scan->has_times |= cpu_ns > 0;

	if (ran_ns + waited_ns >= (pass->now_ns - scan->last_ns) / BUSY_FRACTION)
		note_allowed_cpus(scan, thread);
	return ran_ns + waited_ns;
}

/* How long its threads have been runnable since the last scan. */
struct process {
	struct pass *pass;
	pid_t pid;
	int64_t main_ns, others_ns, longest_other_ns;
};

static void add_thread(void *data, pid_t tid)
{
	struct process *process = data;
	int64_t runnable_ns = scan_thread(process->pass, process->pid, tid);

	if (tid == process->pid) {
		process->main_ns = runnable_ns;
		return;
	}
	process->others_ns += runnable_ns;
	process->longest_other_ns = MAX(process->longest_other_ns, runnable_ns);
}

static void add_child(void *data, pid_t child)
{
	struct thread_scan *scan = ((const struct process *)data)->pass->scan;

	PC_APPEND(scan->arena, scan->pending, child);
}

static void scan_process(struct pass *pass, pid_t pid)
{
	struct process process = { .pass = pass, .pid = pid };
	int64_t interval_ns = pass->now_ns - pass->scan->last_ns;

	process_visit(pid, (struct process_visitor){ add_thread, add_child, &process });

	struct scanned_thread *main =
		process.main_ns ? thread_scan_get(pass->scan, pid, pid) : NULL;
	if (!main)
		return;
	main->alone_ns += MAX(0, process.main_ns - process.others_ns);
	if (!main->together_ns)
		main->alone_at_first_ns = main->alone_ns;
	main->together_ns +=
		MAX(0, MIN(process.main_ns, interval_ns) +
	                       MIN(process.longest_other_ns, interval_ns) - interval_ns);
}

int64_t thread_scan_update(struct thread_scan *scan, int64_t now_ns)
{
	struct pass pass = { .scan = scan, .now_ns = now_ns };

	scan->pending.size = 0;
	PC_APPEND(scan->arena, scan->pending, scan->command);
	for (size_t i = 0; i < scan->pending.size && scan->threads.size < THREADS_MAX; i++)
		scan_process(&pass, scan->pending.items[i]);
	scan->last_ns = now_ns;
	return scan->threads.size < THREADS_MAX && scan->has_times ? pass.queued_ns : PC_UNKNOWN;
}

double own_cpu_quota(void)
{
	static const char root[] = "/sys/fs/cgroup";
	PC_AUTO(fclose) FILE *file = fopen("/proc/self/cgroup", "re");
	PC_AUTO(free) char *line = NULL;
	char folder[PATH_MAX] = "", limit[64], *rest;
	double least = 0;

	for (size_t size = 0; file && getline(&line, &size, file) > 0;)
		if (strncmp(line, "0::", 3) == 0)
			snprintf(folder, sizeof(folder), "%s%s", root, pc_text_trim(line + 3));
	for (; strlen(folder) >= strlen(root); *strrchr(folder, '/') = '\0') {
		if (pc_read_line(limit, sizeof(limit), "%s/cpu.max", folder) < 0)
			continue;

		double quota = strtod(limit, &rest), period = strtod(rest, NULL);
		if (quota > 0 && period > 0 && (least == 0 || quota / period < least))
			least = quota / period;
	}
	return least;
}
