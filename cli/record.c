#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

#include "cli/command.h"
#include "cli/output/human.h"
#include "cli/output_path.h"
#include "cli/private_daemon.h"
#include "cli/process_origin.h"
#include "cli/process_tree.h"
#include "cli/recorder.h"
#include "cli/verbs.h"
#include "libclient/results/ending.h"
#include "proto/error.h"

#define PREFIX "pc-profile"
#define EXTENSION ".pb.gz"

enum {
	THREAD_LOOK_MS = 100,
	NOTEWORTHY_KERNEL_MS = 100,
};

struct recording {
	const struct options *options;
	struct recorder *recorder;
};

static int begin(const struct recording *recording, pid_t pid, bool for_exec)
{
	const struct options *options = recording->options;

	return recorder_begin(recording->recorder,
	                      (struct pc_sampling){
				      .pid = pid,
				      .event = options->session.events,
				      .rate = options->rate,
				      .for_exec = for_exec,
				      .period = options->period,
				      .is_of_thread = options->session.target == PC_TARGET_THREAD,
				      .copies_stacks = !options->follows_frame_pointers,
				      .stack_size = (uint32_t)options->stack_size,
			      });
}

/* With -p, the command only says for how long. */
static int begin_in_child(const void *data, struct pc_issued_id *ret)
{
	const struct recording *recording = data;
	const struct pc_profile *profile = recording->recorder->profile;

	int r = profile->id ? 0 : begin(recording, getpid(), true);
	ret->id = profile->id;
	return r;
}

/*
 * Returns once the process or thread has gone, or a signal has come. Only a process has a pidfd
 * before Linux 6.9, so a thread is looked for in /proc.
 */
static void await_exit_or_signal(struct recorder *recorder, int process, pid_t id)
{
	PC_AUTO(close) int signals = command_signal_fd();
	struct pollfd either[] = { { .fd = process, .events = POLLIN },
		                   { .fd = signals, .events = POLLIN } };
	uint64_t look_ns = process < 0 ? THREAD_LOOK_MS * PC_NS_PER_MS : 3600 * PC_NS_PER_S;

	while (!recorder_poll(recorder, either, PC_LENGTH(either), look_ns) &&
	       (process >= 0 || task_runs_program(id)))
		continue;
}

static void await_command(struct recorder *recorder, struct command *command)
{
	PC_AUTO(close) int process = (int)syscall(SYS_pidfd_open, command->pid, 0);

	while (!command_wait(command, &(struct timespec){ 0 }))
		await_exit_or_signal(recorder, process, command->pid);
}

static void summarise(const struct pc_profile_data *data, const char *path)
{
	uint64_t samples = 0, cut = 0;

	for (size_t i = 0; i < data->n_stacks; i++) {
		samples += data->stacks[i].samples;
		cut += data->stacks[i].cut ? data->stacks[i].samples : 0;
	}
	say("%s sample%s in %s, %s lost, %sthrottled %s time%s; see 'pcctl report %s'",
	    human_integer(samples).text, pc_plural(samples), path,
	    human_integer(data->lost + data->dropped).text,
	    cut ? phrase("%s cut short, ", human_integer(cut).text).text : "",
	    human_integer(data->throttled).text, pc_plural(data->throttled), path);
}

/* Otherwise a profile with few samples would look like that of a program that waits. */
static void mention_kernel_time(const struct command *command)
{
	int64_t cpu_ns = command->user_ns + command->system_ns;

	if (command->system_ns >= NOTEWORTHY_KERNEL_MS * (int64_t)PC_NS_PER_MS &&
	    command->system_ns >= cpu_ns / 4)
		say("%.0f%% of the command's CPU time was in the kernel, which is not sampled",
		    100 * (double)command->system_ns / (double)cpu_ns);
}

static int save(const struct recording *recording, struct output_path *file)
{
	const struct pc_profile_data *data = &recording->recorder->data;

	int r = recorder_save(recording->recorder);
	if (r < 0)
		return r;
	output_path_settle(file);
	if (data->was_too_fast)
		say("sampling ended early, as it went over the site's limit on samples a second; "
		    "give -c a larger period");
	if (data->missed_percent)
		say("%u%% of the running time was not sampled, as the event had no counter; -e "
		    "cpu-clock needs none",
		    data->missed_percent);
	if (!recording->options->quiet)
		summarise(data, file->path);
	return 0;
}

static void take_origin(struct pc_profile *profile, pid_t pid)
{
	struct process_origin origin = process_origin_of(pid);

	if (*origin.job.text)
		profile->job = origin.job;
	if (origin.rank != PC_UNKNOWN)
		profile->rank = origin.rank;
}

/* Empty unless the command failed. */
static struct phrase failure_of(const struct command *command, int32_t rank)
{
	struct phrase how = pc_failure_of(command->status, command->signal, command->dumped_core);

	if (!*how.text)
		return how;
	return rank < 0 ? phrase("the command %s", how.text) : phrase("rank %d %s", rank, how.text);
}

static int record(const struct options *options, struct recorder *recorder,
                  struct output_path *file)
{
	struct recording recording = { options, recorder };
	struct pc_profile *profile = recorder->profile;
	struct command command = { 0 };
	pid_t pid = options->has_target ? options->pids[0] : 0;
	bool is_of_thread = options->session.target == PC_TARGET_THREAD;
	PC_AUTO(close)
	int process = pid && !is_of_thread ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;

	if (pid)
		take_origin(profile, pid);
	command_hold_signals();
	int r = pid ? begin(&recording, pid, false) : 0;
	if (r == 0 && options->n_operands)
		r = command_start(options->operands, begin_in_child, &recording, &command);
	if (r < 0)
		return r;

	if (options->n_operands) {
		if (command.issued.id)
			profile->id = command.issued.id;
		await_command(recorder, &command);
		if (!command.issued.id)
			return command.status;
	} else {
		if (!options->quiet)
			say("sampling %s %d until it exits, or until Ctrl-C",
			    is_of_thread ? "thread" : "process", pid);
		await_exit_or_signal(recorder, process, pid);
	}

	struct phrase failure = failure_of(&command, profile->rank);
	if (*failure.text)
		say("%s", failure.text);
	if (!pid && !options->quiet)
		mention_kernel_time(&command);
	profile->note = *failure.text && !pid ? failure.text : NULL;
	r = save(&recording, file);
	profile->note = NULL;
	return r < 0 ? r : command.status;
}

int verb_record(const struct options *options)
{
	const char *name = options->output_path ? options->output_path : PREFIX EXTENSION;
	PC_AUTO(output_path_clear) struct output_path file = { 0 };
	struct recorder recorder = { 0 };

	if (!options->has_target && !options->n_operands)
		return pc_fail(
			-EINVAL,
			"'pcctl record' needs a command, or -p and a process, or -t and a thread");
	if (strcmp(name, "-") == 0)
		return pc_fail(-EINVAL, "the command's own output would spoil a profile on "
		                        "standard output; give -o a file");
	if (options->rate && options->period)
		return pc_fail(-EINVAL, "give only one of -F and -c");
	if (options->session.n_pids > 1)
		return pc_fail(-EINVAL, "a profile is of one process; record each, and give "
		                        "'pcctl report' all the files");
	int r = output_path_choose(name, PREFIX, EXTENSION, &file);
	if (r == 0)
		r = pc_profile_new(file.path, &recorder.profile);
	if (r != 0)
		return r;

	pid_t private_daemon = private_daemon_start_if_none();
	r = private_daemon < 0 ? private_daemon : record(options, &recorder, &file);
	if (r < 0)
		say("%s", pc_last_error());
	recorder_clear(&recorder);
	if (private_daemon > 0)
		private_daemon_stop(private_daemon);
	return r < 0 ? EXIT_OWN_FAILURE : r;
}
