#include "daemon/counting/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "daemon/counting/opener_client.h"
#include "daemon/fiber.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	GENERATIONS_MAX = 64,
};

/* For a task by its id in the PID namespace at some level. */
struct search {
	size_t level;
	pid_t id;
	uint64_t deadline_ns;
};

static int proc = -1;

void procfs_open(void)
{
	proc = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

void procfs_close(void)
{
	close_at_exit(&proc);
	proc = -1;
}

static int open_directly(enum opener_operation operation, pid_t tid)
{
	static const char *const entries[] = { [OPEN_PROC_STATUS] = "status",
		                               [OPEN_PROC_CHILDREN] = "children",
		                               [OPEN_PROC_CGROUP] = "cgroup" };
	char path[64];

	if (operation == OPEN_PROC_TASKS)
		snprintf(path, sizeof(path), "%d/task", tid);
	else
		snprintf(path, sizeof(path), "%d/task/%d/%s", tid, tid, entries[operation]);
	return openat(proc, path, O_RDONLY | O_CLOEXEC);
}

static int ask_opener(enum opener_operation operation, pid_t tid)
{
	struct opener_request request = { .operation = operation, .pid = tid, .tid = tid };
	struct pc_fds fds;
	char what[32];

	snprintf(what, sizeof(what), "process %d", tid);
	int r = opener_call(&request, -1, what, NULL, &fds);
	return r < 0 ? r : fds.fd[0];
}

/* Only the opener can tell a task that has gone from one that is hidden. */
static int open_entry(enum opener_operation operation, pid_t tid)
{
	int fd = open_directly(operation, tid);

	return fd >= 0 ? fd : ask_opener(operation, tid);
}

static int open_text(enum opener_operation operation, pid_t tid, FILE **ret)
{
	PC_AUTO(close) int fd = open_entry(operation, tid);

	if (fd < 0)
		return fd;
	if (!(*ret = fdopen(fd, "r")))
		return pc_fail_no_memory();
	pc_move_fd(&fd);
	return 0;
}

int pid_list_append(struct pid_list *list, pid_t pid)
{
	pid_t *grown = reallocarray(list->pids, list->count + 1, sizeof(pid_t));

	if (!grown)
		return pc_fail_no_memory();
	list->pids = grown;
	list->pids[list->count++] = pid;
	return 0;
}

static void parse_status_line(char *line, struct task_status *status)
{
	const char *key = strsep(&line, ":");

	if (!line)
		return;
	if (strcmp(key, "Name") == 0)
		snprintf(status->name, sizeof(status->name), "%s", pc_text_trim(line));
	else if (strcmp(key, "State") == 0)
		status->is_at_rest = strspn(pc_text_trim(line), "STtZ") > 0;
	else if (strcmp(key, "Tgid") == 0)
		status->process = (pid_t)strtol(line, NULL, 10);
	else if (strcmp(key, "PPid") == 0)
		status->parent = (pid_t)strtol(line, NULL, 10);
	else if (strcmp(key, "VmSize") == 0)
		status->has_memory = true;
	else if (strcmp(key, "NSpid") == 0)
		for (pid_t id;
		     status->levels < PID_LEVELS_MAX && (id = (pid_t)strtol(line, &line, 10));)
			status->ids[status->levels++] = id;
}

int procfs_status(pid_t tid, struct task_status *ret)
{
	PC_AUTO(fclose) FILE *file = NULL;
	PC_AUTO(free) char *line = NULL;
	struct task_status status = { .ids = { tid } };

	int r = open_text(OPEN_PROC_STATUS, tid, &file);
	if (r < 0)
		return r;
	for (size_t size = 0; getline(&line, &size, file) >= 0;)
		parse_status_line(line, &status);
	if (!status.process)
		return pc_fail(-ESRCH, "process %d has exited", tid);
	if (!status.levels)
		status.levels = 1;
	*ret = status;
	return 0;
}

void procfs_next_ancestor(struct ancestor *ancestor)
{
	struct task_status status = { 0 };

	if (++ancestor->generation < GENERATIONS_MAX)
		procfs_status(ancestor->pid, &status);
	ancestor->pid = status.parent;
}

static int by_pid(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

void pid_list_sort(struct pid_list *list)
{
	if (list->count)
		qsort(list->pids, list->count, sizeof(*list->pids), by_pid);
}

bool pid_list_has(const struct pid_list *list, pid_t pid)
{
	return list->count && bsearch(&pid, list->pids, list->count, sizeof(pid), by_pid);
}

int procfs_threads(pid_t pid, struct pid_list *ret, bool *ret_whole)
{
	PC_AUTO(pid_list_clear) struct pid_list threads = { 0 };
	struct stat folder = { 0 };

	int fd = open_entry(OPEN_PROC_TASKS, pid);
	if (fd < 0)
		return fd;
	DIR *entries = fdopendir(fd);
	if (!entries) {
		close(fd);
		return pc_fail(-ESRCH, "process %d has exited", pid);
	}

	int r = 0;
	for (struct dirent *entry; r == 0 && (entry = readdir(entries));)
		if (entry->d_name[0] != '.')
			r = pid_list_append(&threads, (pid_t)strtol(entry->d_name, NULL, 10));
	fstat(fd, &folder);
	closedir(entries);
	if (r < 0)
		return r;
	if (!threads.count)
		return pc_fail(-ESRCH, "process %d has exited", pid);

	pid_list_sort(&threads);
	/* The folder has a link for each thread, besides the usual two. */
	*ret_whole = folder.st_nlink == threads.count + 2;
	*ret = (struct pid_list){ threads.count, PC_MOVE(threads.pids) };
	return 0;
}

char *procfs_cgroup(pid_t tid)
{
	PC_AUTO(fclose) FILE *file = NULL;
	PC_AUTO(free) char *line = NULL;

	open_text(OPEN_PROC_CGROUP, tid, &file);
	for (size_t size = 0; file && getline(&line, &size, file) >= 0;)
		if (strncmp(line, "0::", 3) == 0)
			return strndup(line + 3, strcspn(line + 3, "\n"));
	return strdup("/");
}

void procfs_append_children(pid_t tid, struct pid_list *list)
{
	PC_AUTO(fclose) FILE *file = NULL;
	pid_t child;

	if (open_text(OPEN_PROC_CHILDREN, tid, &file) < 0)
		return;
	while (fscanf(file, "%d", &child) == 1)
		pid_list_append(list, child);
}

struct pid_list procfs_children(const struct pid_list *threads)
{
	struct pid_list children = { 0 };

	for (size_t i = 0; i < threads->count; i++) {
		procfs_append_children(threads->pids[i], &children);
		fiber_yield();
	}
	pid_list_sort(&children);
	return children;
}

bool procfs_lists_children(void)
{
	return access("/proc/thread-self/children", F_OK) == 0;
}

struct pid_list procfs_subtree(pid_t tid, size_t max)
{
	struct pid_list subtree = { 0 };

	pid_list_append(&subtree, tid);
	for (size_t i = 0; i < subtree.count && subtree.count <= max; i++)
		procfs_append_children(subtree.pids[i], &subtree);
	subtree.count = MIN(subtree.count, 1 + max);
	return subtree;
}

/* Looks among one process's threads, and queues its children. Returns the task found, or 0. */
static pid_t search_process(const struct search *search, pid_t pid, struct pid_list *queue)
{
	PC_AUTO(pid_list_clear) struct pid_list threads = { 0 };
	struct task_status status;
	bool whole;

	if (pc_now_ns() > search->deadline_ns || procfs_threads(pid, &threads, &whole) < 0)
		return 0;

	/* A thread that asks about itself is usually among the newest. */
	while (threads.count && pc_now_ns() <= search->deadline_ns) {
		pid_t tid = threads.pids[--threads.count];

		fiber_yield();
		if (procfs_status(tid, &status) == 0 && status.levels > search->level &&
		    status.ids[search->level] == search->id)
			return tid;
		if (queue)
			procfs_append_children(tid, queue);
	}
	return 0;
}

/*
 * Telling which namespace a stranger is in takes CAP_SYS_PTRACE. But the caller's oldest
 * ancestor at the caller's level is in the same one, and all its descendants are in or below it.
 */
static pid_t search_relatives(const struct search *search, struct task_status oldest)
{
	PC_AUTO(pid_list_clear) struct pid_list queue = { 0 };
	struct task_status parent;
	pid_t found = 0;

	while (pc_now_ns() <= search->deadline_ns && procfs_status(oldest.parent, &parent) == 0 &&
	       parent.levels == oldest.levels)
		oldest = parent;

	pid_list_append(&queue, oldest.process);
	for (size_t i = 0; !found && i < queue.count; i++)
		found = search_process(search, queue.pids[i], &queue);
	return found;
}

int procfs_translate(pid_t caller, pid_t id, uint64_t deadline_ns, pid_t *ret)
{
	struct task_status status;

	if (caller <= 0 || procfs_status(caller, &status) < 0)
		return pc_fail(-ESRCH, "pcd cannot see your process; it must run in your PID "
		                       "namespace or an outer one");

	struct search search = { status.levels - 1, id, deadline_ns };
	pid_t found = search.level == 0 ? id : 0;

	if (status.ids[search.level] == id)
		found = caller;
	if (!found)
		found = search_process(&search, caller, NULL);
	if (!found)
		found = search_relatives(&search, status);
	if (!found && pc_now_ns() > deadline_ns)
		return pc_fail(-ESRCH,
		               "process %d was not found in time in this container; try again, "
		               "with fewer processes",
		               id);
	if (!found)
		return pc_fail(
			-ESRCH,
			"process %d does not exist, or is no relative of yours in this container",
			id);
	*ret = found;
	return 0;
}
