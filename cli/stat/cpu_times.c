#include "cli/stat/cpu_times.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "cli/process_tree.h"
#include "libclient/results/count.h"
#include "proto/cpuset.h"
#include "proto/text.h"

static const struct pc_accuracy in_ticks = { PC_ESTIMATED, 1,
	                                     "it is from /proc, which counts in steps of 10 ms" };
static const struct pc_accuracy lacks_children = {
	PC_PARTIAL, 1, "a child's time is added only when its parent has waited for it"
};
static const struct pc_accuracy unreadable = { PC_NOT_COUNTED, 0,
	                                       "the target has left /proc; count task-clock" };

static void add_ticks(struct cpu_times *times, uint64_t user, uint64_t system)
{
	uint64_t tick_ns = PC_NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);

	times->user_ns += (int64_t)(user * tick_ns);
	times->system_ns += (int64_t)(system * tick_ns);
}

static void note_child(void *times, pid_t child)
{
	if (child != getpid())
		pc_accuracy_take_worst(&((struct cpu_times *)times)->accuracy, &lacks_children);
}

/* The four times are the 14th to 17th fields. The second is a name, which may hold anything. */
static void add_task(struct cpu_times *times, pid_t id, bool is_thread)
{
	struct phrase path =
		phrase(is_thread ? "/proc/%1$d/task/%1$d/stat" : "/proc/%1$d/stat", id);
	PC_AUTO(fclose) FILE *file = fopen(path.text, "re");
	char text[1024] = "";
	uint64_t ticks[4];

	char *field = file && fread(text, 1, sizeof(text) - 1, file) ? strrchr(text, ')') : NULL;
	for (int number = 2; field && number < 14; number++)
		field = strchr(field + 1, ' ');
	if (!field) {
		times->accuracy = unreadable;
		return;
	}
	for (size_t i = 0; i < PC_LENGTH(ticks); i++)
		ticks[i] = strtoull(field, &field, 10);

	add_ticks(times, ticks[0], ticks[1]);
	if (is_thread)
		return;
	add_ticks(times, ticks[2], ticks[3]);
	process_visit(id, (struct process_visitor){ .child = note_child, .data = times });
}

/* Each line has the ticks in user mode, niced, in the kernel, idle, waiting, and in interrupts. */
static void add_cpus(struct cpu_times *times, const char *list)
{
	PC_AUTO(fclose) FILE *file = fopen("/proc/stat", "re");
	struct pc_cpuset chosen;
	char line[512];

	if (!file || (list && pc_cpuset_parse(list, &chosen) < 0)) {
		times->accuracy = unreadable;
		return;
	}
	while (fgets(line, sizeof(line), file) && strncmp(line, "cpu", strlen("cpu")) == 0) {
		char *field = line + strlen("cpu");
		uint64_t ticks[7];

		if (*field == ' '
		            ? list != NULL
		            : !list || !pc_cpuset_has(&chosen, (int)strtol(field, &field, 10)))
			continue;
		for (size_t i = 0; i < PC_LENGTH(ticks); i++)
			ticks[i] = strtoull(field, &field, 10);
		add_ticks(times, ticks[0] + ticks[1], ticks[2] + ticks[5] + ticks[6]);
	}
}

struct cpu_times cpu_times_of_command(const struct command *command)
{
	struct cpu_times times = { command->user_ns, command->system_ns, { PC_EXACT, 1, "" } };

	if (!command->has_exited) {
		times.accuracy = in_ticks;
		add_task(&times, command->pid, false);
	}
	return times;
}

struct cpu_times cpu_times_of_target(const struct pc_session_options *target)
{
	struct cpu_times times = { .accuracy = in_ticks };

	if (target->target > PC_TARGET_THREAD)
		add_cpus(&times, target->cpus);
	for (size_t i = 0; i < target->n_pids; i++)
		add_task(&times, target->pids[i], target->target == PC_TARGET_THREAD);
	return times;
}

void cpu_times_between(struct cpu_times before, struct cpu_times after, struct pc_count *user,
                       struct pc_count *system)
{
	pc_accuracy_take_worst(&after.accuracy, &before.accuracy);
	*user = *system = (struct pc_count){ .accuracy = after.accuracy };
	if (after.accuracy.status == PC_NOT_COUNTED)
		return;
	user->value = pc_whole(MAX(0, after.user_ns - before.user_ns));
	system->value = pc_whole(MAX(0, after.system_ns - before.system_ns));
}
