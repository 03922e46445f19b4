/*
 * Clients in bulk:
 *   bench-stress crowd N   N processes connect at once, and each counts itself; prints how many did
 *   bench-stress flood N   N processes ask without a pause, until this one is killed
 *   bench-stress churn N   N sessions, by clients that are killed at random; prints the kills
 */
#include <pcclient.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "proto/base.h"

static bool count_once(void)
{
	struct pc_session *session = NULL;
	bool has_counted =
		pc_session_start(NULL, &session) == 0 && pc_session_read(session, NULL) == 0;

	if (!has_counted)
		fprintf(stderr, "%s\n", pc_last_error());
	pc_session_free(session);
	return has_counted;
}

static long crowd(long count)
{
	int gate[2], status;
	long succeeded = 0;
	char nothing;

	if (pipe(gate) < 0)
		return 0;
	for (long i = 0; i < count; i++) {
		if (fork() == 0) {
			close(gate[1]);
			_exit(read(gate[0], &nothing, 1) != 0 || !count_once());
		}
	}
	close(gate[1]);
	while (wait(&status) > 0)
		succeeded += status == 0;
	return succeeded;
}

/* One in eight starts and stops sessions, and the rest read. */
static void flood(long count)
{
	for (long i = 0; i < count; i++) {
		struct pc_session *session = NULL;

		if (fork() != 0)
			continue;
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		pc_session_start(NULL, &session);
		while (i % 8 ? pc_session_read(session, NULL) == 0 : count_once())
			continue;
		_exit(EXIT_FAILURE);
	}
	pause();
}

static long churn(long count)
{
	_Atomic long *done = mmap(NULL, sizeof(*done), PROT_READ | PROT_WRITE,
	                          MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t clients[4] = { 0 };
	long kills = 0;

	while (done != MAP_FAILED && *done < count) {
		pid_t *client = &clients[random() % PC_LENGTH(clients)];

		if (*client && kill(*client, SIGKILL) == 0 && waitpid(*client, NULL, 0) > 0)
			kills++;
		if ((*client = fork()) == 0) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			while (count_once())
				++*done;
			_exit(EXIT_FAILURE);
		}
		usleep((useconds_t)(random() % 20000));
	}
	return kills;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return EXIT_FAILURE;

	long count = strtol(argv[2], NULL, 10);
	if (strcmp(argv[1], "flood") == 0)
		flood(count);
	else
		printf("%ld\n", (strcmp(argv[1], "crowd") == 0 ? crowd : churn)(count));
	return EXIT_SUCCESS;
}
