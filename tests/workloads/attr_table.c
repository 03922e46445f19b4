/*
 * Calls perf_event_open with each field of the attr, each kind of target and each arrangement of a
 * group, and prints a line for each call: its name, and "ok" or the errno. A test compares what pcd
 * answers with what the kernel does at perf_event_paranoid=2.
 *
 * Usage: attr-table PID, where that process is another plain user's.
 */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "tests/workloads/perf_event.h"

#define BIT(n) (UINT64_C(1) << (n))

struct call {
	union {
		struct perf_event_attr attr;
		uint32_t words[64]; /* more than any kernel knows */
	};
	pid_t pid;
	int cpu, group_fd;
	unsigned long flags;
};

static struct call call_of(uint32_t type, uint64_t config)
{
	struct call call = { .words = { 0 }, .cpu = -1, .group_fd = -1 };

	call.attr = user_event(type, config);
	call.attr.disabled = 1;
	return call;
}

static struct call counting(void)
{
	return call_of(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
}

static struct call hardware(void)
{
	return call_of(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
}

/* With all that some sample field needs beside it. */
static struct call sampling(struct call call)
{
	call.attr.sample_period = 1000;
	call.attr.exclude_callchain_kernel = 1;
	call.attr.sample_regs_user = 1;
	call.attr.sample_stack_user = 64;
	return call;
}

static int open_call(struct call call)
{
	return perf_event_open(&call.attr, call.pid, call.cpu, call.group_fd, call.flags);
}

static PC_PRINTF(2) void try(struct call call, const char *format, ...)
{
	PC_AUTO(close) int fd = open_call(call);
	const char *answer = fd < 0 ? errno_name(errno) : "ok";
	va_list arguments;

	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	printf(" %s\n", answer);
}

/* Tries a call with one change. */
#define TRY(base, change, ...)             \
	do {                               \
		struct call call = (base); \
		(call.change);             \
		try(call, __VA_ARGS__);    \
	} while (0)

static void try_fields(struct call base, const char *name)
{
	for (int bit = 0; bit < 64; bit++) {
		struct call flipped = base;

		pc_attr_set_flags(&flipped.attr, pc_attr_flags(&base.attr) ^ BIT(bit));
		try(flipped, "%s/flag/%d", name, bit);
	}
	for (int bit = 0; bit < 32; bit++)
		TRY(base, attr.sample_type |= BIT(bit), "%s/sample_type/%d", name, bit);
	for (int bit = 0; bit < 8; bit++)
		TRY(base, attr.read_format = BIT(bit), "%s/read_format/%d", name, bit);

	/* All that follows the flags, named by its offset. */
	base.attr.size = sizeof(base.words);
	for (size_t word = 12; word < 40; word++)
		TRY(base, words[word] |= 8, "%s/byte/%zu", name, 4 * word);
}

/* Fields that pass the kernel's first checks only together with another. */
static void try_pairs(void)
{
	struct call base = sampling(hardware());

	base.attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	for (int bit = 0; bit < 3; bit++)
		TRY(base, attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | BIT(bit),
		    "branches/%d", bit);
	base.attr.sample_type = PERF_SAMPLE_REGS_INTR;
	TRY(base, attr.sample_regs_intr = 1, "interrupt-registers");
	base.attr.sample_type = PERF_SAMPLE_CALLCHAIN;
	TRY(base, attr.exclude_callchain_kernel = 0, "kernel-call-chain");
	TRY(base, attr.sample_max_stack = UINT16_MAX, "deep-call-chain");

	base = sampling(hardware());
	TRY(sampling(call_of(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS)),
	    attr.sample_period = 1, "each-branch");
	TRY(base, attr.sample_period = BIT(63), "negative-period");
	base.attr.freq = 1;
	TRY(base, attr.sample_freq = BIT(40), "high-frequency");

	base = sampling(counting());
	base.attr.use_clockid = 1;
	TRY(base, attr.clockid = CLOCK_MONOTONIC, "clock/monotonic");
	TRY(base, attr.clockid = CLOCK_THREAD_CPUTIME_ID, "clock/thread");

	base = sampling(counting());
	pc_attr_set_if(&base.attr, PC_ATTR_REMOVE_ON_EXEC, true);
	pc_attr_set_flags(&base.attr, pc_attr_flags(&base.attr) | BIT(37));
	try(base, "sigtrap");

	base = counting();
	base.attr.inherit = 1;
	pc_attr_set_if(&base.attr, PC_ATTR_INHERIT_THREAD, true);
	try(base, "inherit-thread");
}

static void try_events(void)
{
	static const uint32_t sizes[] = { 0, 8, 64, 72, 256, 8192 };
	struct call raw = call_of(PERF_TYPE_RAW, 0x08),
		    breakpoint = call_of(PERF_TYPE_BREAKPOINT, 0);

	for (uint32_t type = 0; type < 24; type++) {
		try(call_of(type, 1), "type/%u", type);
		TRY(call_of(type, 1), attr.exclude_kernel = 0, "kernel-mode/type/%u", type);
		TRY(hardware(), attr.config |= (uint64_t)type << 32, "routed-to/%u", type);
	}
	for (uint64_t config = 0; config < 14; config++) {
		try(call_of(PERF_TYPE_SOFTWARE, config), "software/%d", (int)config);
		try(call_of(PERF_TYPE_HARDWARE, config), "hardware/%d", (int)config);
	}
	for (int bit = 0; bit < 64; bit++)
		TRY(raw, attr.config |= BIT(bit), "raw/config/%d", bit);
	for (int bit = 0; bit < 4; bit++)
		TRY(raw, attr.config1 = BIT(bit), "raw/config1/%d", bit);
	for (size_t i = 0; i < PC_LENGTH(sizes); i++)
		TRY(counting(), attr.size = sizes[i], "size/%u", sizes[i]);
	for (int bit = 0; bit < 6; bit++)
		TRY(counting(), flags = BIT(bit), "flags/%d", bit);

	breakpoint.attr.bp_type = 2;
	breakpoint.attr.bp_len = 4;
	TRY(breakpoint, attr.bp_addr = (uintptr_t)sizes, "breakpoint");
}

/* A child that has made the change, and waits to be killed. */
static pid_t start_child(int (*change)(void))
{
	pid_t pid = fork();

	if (pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (change)
			change();
		_exit(raise(SIGSTOP));
	}
	waitpid(pid, NULL, WUNTRACED);
	return pid;
}

static int become_undumpable(void)
{
	return prctl(PR_SET_DUMPABLE, 0);
}

static int try_from_user_namespace(void)
{
	if (unshare(CLONE_NEWUSER) < 0)
		return -1;
	TRY(counting(), pid = 0, "target/self-in-namespace");
	TRY(counting(), pid = getppid(), "target/outside-namespace");
	return 0;
}

static void try_targets(pid_t stranger, pid_t child)
{
	PC_AUTO(close) int cgroup = open("/sys/fs/cgroup", O_RDONLY | O_CLOEXEC);
	pid_t zombie = start_child(NULL);
	struct call on_cpu = counting();

	kill(zombie, SIGKILL);
	waitid(P_PID, (id_t)zombie, &(siginfo_t){ 0 }, WEXITED | WNOWAIT);
	on_cpu.cpu = 0;
	const struct {
		const char *name;
		pid_t pid;
	} targets[] = {
		{ "self", 0 },           { "own-pid", getpid() },
		{ "child", child },      { "undumpable", start_child(become_undumpable) },
		{ "zombie", zombie },    { "stranger", stranger },
		{ "init", 1 },           { "kernel-thread", 2 },
		{ "nobody", INT32_MAX }, { "negative", -2 },
		{ "all", -1 },
	};

	for (size_t i = 0; i < PC_LENGTH(targets); i++) {
		TRY(counting(), pid = targets[i].pid, "target/%s", targets[i].name);
		TRY(on_cpu, pid = targets[i].pid, "target/%s/on-cpu", targets[i].name);
		TRY(sampling(on_cpu), pid = targets[i].pid, "target/%s/sampled", targets[i].name);
	}
	TRY(counting(), cpu = -2, "cpu/negative");
	TRY(counting(), cpu = 100000, "cpu/absent");
	on_cpu.flags = PERF_FLAG_PID_CGROUP;
	TRY(on_cpu, pid = cgroup, "target/cgroup");
	start_child(try_from_user_namespace);
}

static void try_groups(pid_t stranger, pid_t child)
{
	struct call member = counting(), hardware_member = hardware();

	PC_AUTO(close)
	int leader = member.group_fd = hardware_member.group_fd = open_call(counting());
	PC_AUTO(close) int first_member = open_call(member);
	PC_AUTO(close) int copy = dup(leader);
	PC_AUTO(close) int hardware_leader = open_call(hardware());

	try(member, "group/member");
	try(sampling(member), "group/sampling-member");
	try(hardware_member, "group/hardware-joins-software");
	TRY(member, group_fd = hardware_leader, "group/software-joins-hardware");
	TRY(member, group_fd = copy, "group/copy-of-leader");
	TRY(member, group_fd = first_member, "group/member-as-leader");
	TRY(member, group_fd = STDOUT_FILENO, "group/file-as-leader");
	TRY(member, group_fd = 999, "group/closed-leader");
	TRY(member, pid = child, "group/other-task");
	TRY(member, pid = stranger, "group/stranger");
	TRY(member, cpu = 0, "group/other-cpu");
	TRY(member, attr.inherit = 1, "group/other-inherit");
	TRY(member, attr.use_clockid = 1, "group/other-clock");
	TRY(member, attr.pinned = 1, "group/pinned-member");
	TRY(member, attr.exclusive = 1, "group/exclusive-member");
	TRY(member, attr.exclude_kernel = 0, "group/kernel-mode-member");
	TRY(member, flags = PERF_FLAG_FD_OUTPUT, "group/output");
	TRY(member, flags = PERF_FLAG_FD_NO_GROUP, "group/no-group");

	hardware_member.group_fd = hardware_leader;
	hardware_member.attr.disabled = 0;
	for (int i = 0; i < 20; i++)
		open_call(hardware_member);
	try(hardware_member, "group/too-large");
}

int main(int argc, char **argv)
{
	pid_t stranger = argc == 2 ? (pid_t)strtol(argv[1], NULL, 10) : 0;

	if (!stranger)
		return 2;
	setvbuf(stdout, NULL, _IOLBF, 0);
	try_fields(counting(), "counting");
	try_fields(hardware(), "hardware");
	try_fields(sampling(counting()), "sampling");
	try_fields(sampling(hardware()), "hardware-sampling");
	try_pairs();
	try_events();

	pid_t child = start_child(NULL);
	try_targets(stranger, child);
	try_groups(stranger, child);
	return 0;
}
