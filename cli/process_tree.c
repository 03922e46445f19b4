#include "cli/process_tree.h"

#include <dirent.h>

#include "proto/text.h"

PC_DEFINE_AUTO(DIR *, closedir)

/* The kernel lists a child under the thread that forked it. */
static void visit_children(pid_t pid, pid_t tid, struct process_visitor visitor)
{
	PC_AUTO(fclose)
	FILE *file = fopen(phrase("/proc/%d/task/%d/children", pid, tid).text, "re");
	char word[16];
	uint64_t child;

	while (file && fscanf(file, "%15s", word) == 1)
		if (pc_text_to_number(word, INT32_MAX, &child))
			visitor.child(visitor.data, (pid_t)child);
}

void process_visit(pid_t pid, struct process_visitor visitor)
{
	PC_AUTO(closedir) DIR *threads = opendir(phrase("/proc/%d/task", pid).text);
	uint64_t tid;

	for (const struct dirent *entry; threads && (entry = readdir(threads));) {
		if (!pc_text_to_number(entry->d_name, INT32_MAX, &tid))
			continue;
		if (visitor.thread)
			visitor.thread(visitor.data, (pid_t)tid);
		visit_children(pid, (pid_t)tid, visitor);
	}
}

/* A zombie and a thread of the kernel have no memory, and so a size of 0. */
bool task_runs_program(pid_t id)
{
	char sizes[128] = "0";

	pc_read_line(sizes, sizeof(sizes), "/proc/%d/statm", id);
	return *sizes != '0';
}
