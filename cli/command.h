/* A command that runs under a session or a profile. */
#pragma once

#include "libclient/results/result.h"
#include "libclient/sessions/session.h"

/* As env(1) has them. */
enum {
	EXIT_OWN_FAILURE = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
};

struct command {
	pid_t pid;
	/* Of its session or profile. Zero if the command never ran; the child then said why. */
	struct pc_issued_id issued;
	bool has_exited;
	bool was_interrupted;
	int status; /* as a shell gives it */
	int signal; /* that it died of, or 0 */
	bool dumped_core;
	bool was_terminated;        /* by command_terminate() */
	int64_t user_ns, system_ns; /* once it has exited, with the children that it waited for */
};

/* From here on, pcctl takes the signals that would end it only inside command_wait(). */
void command_hold_signals(void);

/* Readable once one of those signals has come. */
int command_signal_fd(void);

/* With no command: waits that long for one of them, and says whether it came. */
bool command_await_signal(const struct timespec *timeout);

/* Runs in the child, just before its exec. */
typedef int command_prelude(const void *data, struct pc_issued_id *ret);

int command_start(char **argv, command_prelude *prelude, const void *data, struct command *ret);

/* After an exec has failed: says why, and gives the exit status for that. */
int command_fail_to_run(const char *program);

/* Call last. If the job is being ended, it gives the other ranks time to save their results. */
void command_await_other_ranks(void);

/* Waits until the command exits, or for that long if timeout is not NULL. Returns has_exited. */
bool command_wait(struct command *command, const struct timespec *timeout);

/* Sends SIGTERM. To die of that is then no failure. */
void command_terminate(struct command *command);

/* Gives the result the command's words, and how it ended if it has. */
void command_add_to_result(const struct command *command, char *const *argv,
                           struct pc_result *result);
