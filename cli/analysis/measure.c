#include "cli/analysis/measure.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "cli/analysis/thread_work.h"
#include "cli/analysis/timeline.h"
#include "cli/auto_regions.h"
#include "cli/command.h"
#include "cli/peak_file.h"
#include "cli/process_origin.h"
#include "cli/profile/call_graph.h"
#include "cli/profile/pprof_reader.h"
#include "cli/read_session.h"
#include "cli/recorder.h"
#include "libclient/machine/machine.h"
#include "libclient/requests/events.h"
#include "libclient/results/region_regroup.h"
#include "libclient/support/job_environment.h"
#include "proto/error.h"

#define SOFTWARE_EVENTS "task-clock,context-switches,page-faults"

enum {
	SAMPLE_RATE = 499, /* a prime, so that it keeps in step with no timer of the program's */
	SHORTEST_PAUSE_MS = 10,
	LONGEST_PAUSE_MS = 250,
	PAUSES_IN_RUN = 64,

	/*
	 * Pauses are so many times as long as the CPU time of a look. Looking then takes a quarter
	 * of a percent of one CPU, but more at first, or else a short run would hardly be seen.
	 */
	PAUSE_PER_LOOK = 400,
	FIRST_PAUSE_PER_LOOK = 60,
	MS_PER_STEP = 3, /* from the second to the first */
};

/* What the child leaves for its parent, in shared memory. */
struct handover {
	uint64_t profile_id;
	char failure[PC_MESSAGE_SIZE]; /* why there is no profile */
};

struct run {
	const struct options *options;
	struct pc_arena *arena;
	struct handover *handover;
	struct recorder recorder;
	struct command command;
	struct pc_session *session;
	uint64_t start_ns;
	int64_t tables_taken_ns;

	struct pc_taken_tables taken;
	struct thread_scan scan;
	struct pc_timeline timeline;
};

/* The daemon leaves out what the CPU lacks, but for a metric that is asked for by its own name. */
static const char *choose_metrics(void)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	static const char *const lists[] = { "cpu,ipc,topdown2,flops,memory",
		                             "cpu,ipc,branch,flops,memory" };
	struct pc_formulas formulas;
	const char *events;

	if (pc_request_metrics("", "ipc", &arena, &events, &formulas) < 0)
		return "cpu,topdown,flops,memory";
	return lists[pc_request_metrics("", "retiring", &arena, &events, &formulas) < 0];
}

static int start_in_child(const void *data, struct pc_issued_id *ret)
{
	const struct run *run = data;
	struct pc_start start = { .options = run->options->session,
		                  .role = PC_ROLE_COLLECTOR,
		                  .has_long_turns = true };
	struct pc_session *session = NULL;

	start.options.events = SOFTWARE_EVENTS;
	start.options.metrics = choose_metrics();
	start.options.flags |= PC_SESSION_FOR_PARENT | PC_SESSION_ON_EXEC;
	int r = pc_session_start_privately(&start, &session);
	if (r < 0)
		return r;
	*ret = pc_session_issued_id(session);

	if (recorder_begin(&run->recorder, (struct pc_sampling){ .pid = getpid(),
	                                                         .event = "cpu-clock",
	                                                         .rate = SAMPLE_RATE,
	                                                         .for_exec = true,
	                                                         .copies_stacks = true }) < 0)
		snprintf(run->handover->failure, sizeof(run->handover->failure), "%s",
		         pc_last_error());
	run->handover->profile_id = run->recorder.profile->id;

	/* Counters of their own would make regions dear, and take turns with the command's. */
	if (setenv("PC_EVENTS", "none", false) < 0)
		return pc_fail_no_memory();
	if (run->options->regions)
		return auto_regions_enable(run->options->regions);
	return auto_regions_enable_default();
}

/* A failure only leaves a gap in the timeline. The last read reports whatever is still wrong. */
static void look(struct run *run)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_session *session = run->session;
	struct pc_read read = { .is_interval = true,
		                .follows_interval = run->timeline.ends_ns.size };
	struct pc_result *interval = &(struct pc_result){ 0 };
	int64_t now_ns = (int64_t)(pc_now_ns() - run->start_ns);
	int64_t queued_ns = thread_scan_update(&run->scan, now_ns);

	/* Signals wait meanwhile. */
	session->channel.patience_s = 1;
	pc_request_result(&session->channel, pc_session_id(session), read, &arena, &interval);
	timeline_add(run->arena, &run->timeline, now_ns, interval, queued_ns);
	if (now_ns - run->tables_taken_ns >= LONGEST_PAUSE_MS * (int64_t)PC_NS_PER_MS) {
		run->tables_taken_ns = now_ns;
		while (pc_request_surplus_table(&session->channel, pc_session_id(session),
		                                &run->taken) > 0)
			continue;
	}
	session->channel.patience_s = 0;
}

static uint64_t own_cpu_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return pc_timespec_ns(time);
}

static uint64_t pause_after(uint64_t elapsed_ns, uint64_t look_ns)
{
	uint64_t usual_ns = MIN(LONGEST_PAUSE_MS * PC_NS_PER_MS, elapsed_ns / PAUSES_IN_RUN);
	uint64_t per_look =
		MIN(PAUSE_PER_LOOK, FIRST_PAUSE_PER_LOOK + elapsed_ns / PC_NS_PER_MS / MS_PER_STEP);

	usual_ns = MAX(usual_ns, SHORTEST_PAUSE_MS * PC_NS_PER_MS);
	return MAX(usual_ns, per_look * look_ns);
}

/* The last look comes before the command is reaped, while /proc still has its main thread. */
static void follow(struct run *run)
{
	PC_AUTO(close) int process = (int)syscall(SYS_pidfd_open, run->command.pid, 0);
	PC_AUTO(close) int signals = command_signal_fd();
	struct pollfd either[] = { { .fd = process, .events = POLLIN },
		                   { .fd = signals, .events = POLLIN } };
	uint64_t look_ns = 0;

	while (!either[0].revents && !command_wait(&run->command, &(struct timespec){ 0 })) {
		recorder_poll(&run->recorder, either, PC_LENGTH(either),
		              pause_after(pc_now_ns() - run->start_ns, look_ns));
		uint64_t before_ns = own_cpu_ns();
		look(run);
		look_ns = own_cpu_ns() - before_ns;
	}
	command_wait(&run->command, NULL);
}

static void describe_machine(const struct run *run, struct pc_result *result)
{
	struct pc_analysis *analysis = result->analysis;
	struct pc_cpuset allowed = thread_scan_allowed_cpus(&run->scan);
	char list[PC_CPU_LIST_SIZE];
	struct cpuinfo cpuinfo;
	struct rusage usage = { 0 };

	pc_cpuset_format(&allowed, list, sizeof(list));
	cpuinfo_read(&cpuinfo);
	getrusage(RUSAGE_CHILDREN, &usage);

	analysis->allowed_cpus = pc_arena_text(run->arena, list);
	analysis->cpu_quota = own_cpu_quota();
	analysis->cpu_name = pc_arena_text(run->arena, machine_cpu(&cpuinfo).name.text);
	analysis->kernel_ns =
		usage.ru_stime.tv_sec * (int64_t)PC_NS_PER_S + usage.ru_stime.tv_usec * 1000;
	analysis->peak = peak_file_find(result->host, pc_cpuset_count(&allowed) *
	                                                      (unsigned)MAX(1, pc_launch_size()));
}

/* The profile goes through its usual file, in memory, since that is where functions get names. */
static void add_samples(struct run *run, struct pc_result *result)
{
	PC_AUTO(stacks_clear) struct stacks stacks = { 0 };
	const char *failure = run->handover->failure;

	if (!*failure && (recorder_save(&run->recorder) < 0 ||
	                  pprof_read(&stacks, run->recorder.profile->path) < 0))
		failure = pc_last_error();
	if (*failure)
		PC_APPEND(run->arena, result->notes,
		          pc_arena_format(run->arena, "a command was not sampled: %s", failure));
	else
		call_graph_add_stacks(run->arena, &result->analysis->graph, &stacks);
	for (size_t i = 0; i < stacks.notes.count; i++)
		PC_APPEND(run->arena, result->notes,
		          pc_arena_text(run->arena, stacks_note(&stacks, i)));
	thread_work_divide(result, &run->scan, &stacks);
}

static int collect(struct run *run, struct pc_result **ret)
{
	struct process_origin origin = process_origin_of(getpid());
	struct pc_result *result = NULL;

	int r = read_session(run->session, run->options, PC_THEN_CONTINUE, &run->taken, run->arena,
	                     &result);
	if (r != 0)
		return r;
	command_add_to_result(&run->command, run->options->operands, result);
	process_origin_apply(&origin, result);
	result->label = pc_arena_text(run->arena, run->options->label ? run->options->label : "");
	result->has_ended = true;
	pc_result_set_elapsed(result, (uint64_t)result->elapsed_ns);
	pc_session_stop(run->session, NULL);
	pc_regions_join_teams(result, true);
	if (!result->regions.size && auto_regions_explain_absence(run->options->regions))
		PC_APPEND(run->arena, result->notes,
		          pc_arena_text(run->arena,
		                        auto_regions_explain_absence(run->options->regions)));

	result->timeline = run->timeline;
	if (!(result->analysis = pc_analysis_new(run->arena)))
		return pc_fail_no_memory();
	describe_machine(run, result);
	add_samples(run, result);
	*ret = result;
	return pc_arena_check(run->arena);
}

static int run_command(struct run *run, struct pc_result **ret)
{
	command_hold_signals();
	int r = command_start(run->options->operands, start_in_child, run, &run->command);
	if (r < 0)
		return r;

	run->start_ns = pc_now_ns();
	run->scan = (struct thread_scan){ .arena = run->arena, .command = run->command.pid };
	run->recorder.profile->id = run->handover->profile_id;
	if (run->command.issued.id)
		r = pc_session_find_issued(run->command.issued, &run->session);
	if (run->session) {
		follow(run);
		r = collect(run, ret);
	}
	command_wait(&run->command, NULL);
	return r < 0 ? r : run->command.status;
}

int analysis_measure(const struct options *options, struct pc_arena *arena, struct pc_result **ret)
{
	PC_AUTO(close) int file = memfd_create("profile", MFD_CLOEXEC);
	struct run run = { .options = options,
		           .arena = arena,
		           .handover = mmap(NULL, sizeof(struct handover), PROT_READ | PROT_WRITE,
		                            MAP_SHARED | MAP_ANONYMOUS, -1, 0) };

	if (file < 0 || run.handover == MAP_FAILED)
		return pc_fail(pc_errno(), "cannot make room for the samples: %m");
	int r = pc_profile_new(phrase("/proc/self/fd/%d", file).text, &run.recorder.profile);
	if (r == 0)
		r = run_command(&run, ret);

	/* Freeing the profile makes a request, which would replace the message of a failure. */
	if (r < 0)
		say("%s", pc_last_error());
	pc_taken_tables_clear(&run.taken);
	pc_session_free(run.session);
	recorder_clear(&run.recorder);
	munmap(run.handover, sizeof(struct handover));
	return r < 0 ? EXIT_OWN_FAILURE : r;
}
