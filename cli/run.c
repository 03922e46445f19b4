/* Becomes a command, whose own calls of perf_event_open then go to the daemon. */
#include <ctype.h>
#include <string.h>

#include "cli/command.h"
#include "cli/preload.h"
#include "cli/run_program.h"
#include "cli/verbs.h"
#include "libclient/forward/variables.h"
#include "libclient/requests/info.h"
#include "proto/error.h"
#include "proto/text.h"

static int check_grant(void)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_daemon_info info = { 0 };

	int r = pc_request_info(&channel, &arena, &info);
	if (r == -ECONNREFUSED)
		return pc_fail(r, "%s; on a login node, put 'pcctl run' after srun or mpirun",
		               pc_error_message());
	if (r == 0 && !info.forward)
		return pc_fail(-EACCES,
		               "pcd does not forward perf_event_open for you; use 'pcctl stat', or "
		               "ask to join a group under 'forward' or 'forward_sampling' in the "
		               "[access] section of pcd.conf");
	return r;
}

static bool is_shell_word(const char *text)
{
	while (isalnum((unsigned char)*text) || (*text && strchr("/._+-@:", *text)))
		text++;
	return !*text;
}

/*
 * Over ssh, Open MPI 4 gives other nodes only the variables that it is told to, and its two ways to
 * tell it exclude each other. So the daemon that starts the ranks there gets ours, through a shell.
 */
static int pass_through_open_mpi(const char *adapter)
{
	char *agent;

	if (!is_shell_word(adapter) || !is_shell_word(pc_socket_path()))
		return 0;
	if (asprintf(&agent,
	             "env LD_PRELOAD=%s PC_SOCKET=%s ASAN_OPTIONS=" PRELOAD_ASAN_OPTION " orted",
	             adapter, pc_socket_path()) < 0)
		return pc_fail_no_memory();
	PC_AUTO(free) char *command = agent;
	return setenv("OMPI_MCA_orte_launch_agent", command, false) < 0 ? pc_fail_no_memory() : 0;
}

int verb_run(const struct options *options)
{
	PC_AUTO(free) char *adapter = NULL;
	char **command = options->operands;

	int r = check_grant();
	if (r == 0)
		r = preload_find("forward", "'pcctl run'", &adapter);
	if (r == 0 && adapter)
		r = pass_through_open_mpi(adapter);
	if (r == 0 && adapter)
		r = preload_adapter(adapter);
	if (r == 0 && options->verbose && setenv(PC_FORWARD_VERBOSE_VARIABLE, "1", true) < 0)
		r = pc_fail_no_memory();
	if (r != 0)
		return r;

	const char *obstacle = program_preload_obstacle(command[0]);
	if (obstacle)
		say("'%s' is %s, so its own calls of perf_event_open do not reach pcd; those of "
		    "the "
		    "programs that it starts may",
		    pc_quote(command[0]).text, obstacle);
	execvp(command[0], command);
	return command_fail_to_run(command[0]);
}
