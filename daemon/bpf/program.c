#include "daemon/bpf/program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "proto/error.h"

/* The object is empty in a build without clang. */
extern const char program_object[] __attribute__((visibility("hidden")));
extern const char program_object_end[] __attribute__((visibility("hidden")));
__asm__(".pushsection .rodata\n.balign 8\nprogram_object:\n.incbin \"" PROGRAM_OBJECT
        "\"\nprogram_object_end:\n.popsection");

static const char *const names[] = {
	[PART_EVENTS] = "pcd_events", [PART_CPUS] = "pcd_cpus",     [PART_ROWS] = "pcd_rows",
	[PART_BIRTHS] = "pcd_births", [PART_SWITCH] = "pcd_switch", [PART_MOVE] = "pcd_move",
	[PART_FLUSH] = "pcd_flush",
};

/*
 * A task that moves itself is on its CPU at the first of these. For one that is running elsewhere,
 * the perf_event controller interrupts that CPU, and the next three mark the end of such an
 * interrupt on x86-64 and on arm64. A hook on the controller's own function would run less often,
 * but many kernels lack or forbid fentry and kprobes.
 *
 * The last, from Linux 6.15 on, is in the new task just after a context switch. One build of Linux
 * 7.3 left out about one sched_switch in 20,000, which lost the cgroup a whole time slice.
 */
static const char *const move_tracepoints[PARTS - PART_MOVE_LINK] = { "cgroup_attach_task",
	                                                              "call_function_single_exit",
	                                                              "call_function_exit",
	                                                              "ipi_exit", "sched_exit_tp" };

struct program program = { .fds = { [0 ... PARTS - 1] = -1 } };
static char problem[PC_MESSAGE_SIZE] = "this pcd is private, or was not started as root";
static char verdict[160];

PC_DEFINE_AUTO(struct bpf_object *, bpf_object__close)

static size_t cpus_size(void)
{
	return (size_t)program.n_cpus * sizeof(*program.cpus);
}

static void close_parts(enum program_part first)
{
	for (size_t i = first; i < PARTS; i++)
		if (program.fds[i] >= 0)
			close(pc_move_fd(&program.fds[i]));
}

void program_forgo(const char *reason)
{
	snprintf(problem, sizeof(problem), "%s", reason);
	if (program.cpus)
		munmap(PC_MOVE(program.cpus), cpus_size());
	close_parts(0);
	program.id = 0;
}

const char *program_problem(void)
{
	return program.id ? NULL : problem;
}

static uint64_t part_name(uint64_t id, enum program_part part)
{
	return id << 16 | MAPS_VERSION << 8 | part;
}

uint64_t program_part_name(enum program_part part)
{
	return part_name(program.id, part);
}

static bool has_links(void)
{
	bool hears_interrupts = false;

	for (size_t i = PART_IPI_LINK; i < PART_SWITCHED_LINK; i++)
		hears_interrupts |= program.fds[i] >= 0;
	return program.fds[PART_MOVE_LINK] >= 0 && hears_interrupts;
}

static void open_missing_move_links(void)
{
	for (size_t i = PART_MOVE_LINK; i < PARTS; i++)
		if (program.fds[i] < 0)
			program.fds[i] = bpf_raw_tracepoint_open(
				move_tracepoints[i - PART_MOVE_LINK], program.fds[PART_MOVE]);
}

/* The store has only some of the parts if the last daemon died while it filled or emptied it. */
static bool take_over(const struct inherited_fds *inherited)
{
	uint64_t id = inherited->last_program_part() >> 16;
	bool is_whole = true;

	for (enum program_part part = 0; part < PARTS; part++) {
		program.fds[part] = inherited->claim_program_part(part_name(id, part));
		is_whole &= program.fds[part] >= 0 || part >= PART_IPI_LINK;
	}
	is_whole &= has_links();
	if (is_whole)
		open_missing_move_links();
	else
		close_parts(0);
	return is_whole;
}

/* Before that, the kernel warns of a tracing program whose map grows, and taints itself. */
static bool has_bpf_of_6_1(void)
{
	struct utsname system;

	return (uname(&system) == 0 && strverscmp(system.release, "6.1") >= 0) ||
	       libbpf_find_vmlinux_btf_id("bpf_mem_alloc_init", BPF_TRACE_FENTRY) > 0;
}

/* The program knows paths and levels only from the true root, whose id is 1. */
static int check_machine(const char *cgroup_root)
{
	struct stat folder;

	if (stat(cgroup_root, &folder) < 0 || folder.st_ino != 1)
		return pc_fail(-EOPNOTSUPP,
		               "pcd sees only a part of the cgroups, as in a container");
	if (&program_object[0] == &program_object_end[0])
		return pc_fail(-EOPNOTSUPP, "this pcd was built without its BPF program");
	if (access("/sys/kernel/btf/vmlinux", R_OK) < 0)
		return pc_fail(-EOPNOTSUPP, "the kernel has no BTF (CONFIG_DEBUG_INFO_BTF)");
	if (!has_bpf_of_6_1())
		return pc_fail(-EOPNOTSUPP, "the kernel's BPF is older than that of Linux 6.1");
	return 0;
}

static int fail_refused(const char *what, int error)
{
	if (error == EPERM)
		return pc_fail(-EACCES,
		               "pcd may not %s; it needs CAP_BPF and CAP_PERFMON, and the system "
		               "call bpf, and no lockdown of confidentiality",
		               what);
	return pc_fail(-EOPNOTSUPP, "the kernel cannot %s: %s", what, strerror(error));
}

static int fd_of_program(const struct bpf_object *object, const char *name)
{
	return bpf_program__fd(bpf_object__find_program_by_name(object, name));
}

/* libbpf passes on the verifier's log. Its last line is a summary, and the one before says why. */
static int keep_verdict(enum libbpf_print_level level, const char *format, va_list arguments)
{
	PC_AUTO(free) char *text = NULL;

	if (level != LIBBPF_WARN || vasprintf(&text, format, arguments) < 0)
		return 0;
	char *summary = strstr(text, "\nprocessed ");
	if (summary) {
		*summary = '\0';
		const char *newline = strrchr(text, '\n');
		snprintf(verdict, sizeof(verdict), "%s", newline ? newline + 1 : text);
	}
	return 0;
}

static int load(void)
{
	struct bpf_object *opened = bpf_object__open_mem(
		program_object, (size_t)(program_object_end - program_object), NULL);
	if (libbpf_get_error(opened))
		return pc_fail(-EINVAL, "libbpf cannot read the program");
	PC_AUTO(bpf_object__close) struct bpf_object *object = opened;

	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, names[PART_EVENTS]),
	                         (uint32_t)program.n_cpus * COLUMNS);
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, names[PART_CPUS]),
	                         (uint32_t)program.n_cpus);
	int r = bpf_object__load(object);
	if (r == -ESRCH)
		return pc_fail(-EOPNOTSUPP,
		               "libbpf cannot read the kernel's BTF; a newer libbpf may");
	if (r < 0 && *verdict)
		return pc_fail(-EOPNOTSUPP, "the kernel cannot load the BPF program: %s", verdict);
	if (r < 0)
		return fail_refused("load a BPF program", -r);

	program.fds[PART_MKDIR_LINK] =
		bpf_raw_tracepoint_open(NULL, fd_of_program(object, "pcd_mkdir"));
	if (program.fds[PART_MKDIR_LINK] < 0)
		return fail_refused("attach BPF to cgroup_mkdir", errno);

	for (enum program_part part = 0; part < PC_LENGTH(names); part++) {
		int fd = part < PART_SWITCH ? bpf_object__find_map_fd_by_name(object, names[part])
		                            : fd_of_program(object, names[part]);

		if ((program.fds[part] = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0)
			return pc_fail_no_descriptors();
	}
	return 0;
}

static int map_cpus(void)
{
	struct bpf_map_info info = { 0 };
	uint32_t size = sizeof(info);

	if (bpf_obj_get_info_by_fd(program.fds[PART_CPUS], &info, &size) < 0)
		return fail_refused("describe a BPF map", errno);
	void *cpus = mmap(NULL, cpus_size(), PROT_READ | PROT_WRITE, MAP_SHARED,
	                  program.fds[PART_CPUS], 0);
	if (cpus == MAP_FAILED)
		return fail_refused("map a BPF array", errno);
	/* The child that parses users' event names must not be able to write there. */
	madvise(cpus, cpus_size(), MADV_DONTFORK);
	program.cpus = cpus;
	program.id = info.id;
	return 0;
}

void program_load(const char *cgroup_root, const struct inherited_fds *inherited)
{
	libbpf_set_print(keep_verdict);
	program.n_cpus = libbpf_num_possible_cpus();

	int r = program.n_cpus > 0 ? check_machine(cgroup_root)
	                           : pc_fail(-EIO, "sysfs does not list the possible CPUs");
	if (r == 0 && !take_over(inherited))
		r = load();
	if (r == 0)
		r = map_cpus();
	if (r < 0)
		program_forgo(pc_error_message());
	/* libbpf has had megabytes of the kernel's BTF in memory. */
	malloc_trim(0);
}

static int run_flush(int cpu)
{
	struct bpf_test_run_opts options = { .sz = sizeof(options),
		                             .flags = BPF_F_TEST_RUN_ON_CPU,
		                             .cpu = (uint32_t)cpu };

	return bpf_prog_test_run_opts(program.fds[PART_FLUSH], &options);
}

void program_check(void)
{
	if (!program.id || program.fds[PART_SWITCH_LINK] >= 0)
		return;
	if (run_flush(0) < 0 && errno != ENXIO)
		program_forgo(
			"the kernel keeps pcd's unprivileged server from its own BPF program");
	else if (program_attach() < 0)
		program_forgo(pc_error_message());
	program_detach();
}

int program_attach(void)
{
	int *fds = program.fds;

	if (fds[PART_SWITCH_LINK] >= 0)
		return 0;
	fds[PART_SWITCH_LINK] = bpf_raw_tracepoint_open(NULL, fds[PART_SWITCH]);
	if (fds[PART_SWITCH_LINK] >= 0)
		open_missing_move_links();
	if (has_links())
		return 0;

	int r = fail_refused("attach BPF to its tracepoints", errno);
	program_detach();
	return r;
}

void program_detach(void)
{
	close_parts(PART_SWITCH_LINK);
}

/* It fails only on a CPU that is offline, which has nothing to charge. */
void program_flush(int cpu)
{
	run_flush(cpu);
}
