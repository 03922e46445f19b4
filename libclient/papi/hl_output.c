#include "libclient/papi/hl_output.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "libclient/papi/errors.h"
#include "libclient/papi/lock.h"
#include "libclient/support/folder_lock.h"
#include "libclient/support/whole_file.h"
#include "proto/text.h"

static const struct hl_events *events;
static char parent[PATH_MAX], folder[PATH_MAX + 32];
static uint64_t started_ns;

/* Not at the first region, which may be in the second of two forked workers. */
__attribute__((constructor)) static void note_start(void)
{
	started_ns = pc_date_ns();
}

void hl_output_prepare(const struct hl_events *given)
{
	const char *chosen = secure_getenv("PAPI_OUTPUT_DIRECTORY");
	char here[PATH_MAX / 2] = ".";

	events = given;
	if (!chosen)
		chosen = "";
	if (*chosen != '/' && !getcwd(here, sizeof(here)))
		memcpy(here, ".", sizeof("."));
	snprintf(parent, sizeof(parent), "%s%s%s", *chosen == '/' ? "" : here,
	         *chosen == '/' ? "" : "/", chosen);
	snprintf(folder, sizeof(folder), "%s/papi_hl_output", parent);
}

static void make_folders(const char *path)
{
	char copy[sizeof(folder)];

	snprintf(copy, sizeof(copy), "%s/", path);
	for (char *slash = copy; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(copy, 0777);
	}
}

/* One that was last written before this run began is an earlier run's. */
static void set_old_folder_aside(void)
{
	char aside[sizeof(folder) + 64], stamp[32] = "";
	struct stat old;
	struct tm local;

	if (stat(folder, &old) < 0 || pc_timespec_ns(old.st_mtim) > started_ns)
		return;
	strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", localtime_r(&old.st_mtime, &local));
	snprintf(aside, sizeof(aside), "%s-%s", folder, stamp);
	for (unsigned tries = 2;
	     rename(folder, aside) < 0 && (errno == ENOTEMPTY || errno == EEXIST); tries++)
		snprintf(aside, sizeof(aside), "%s-%s-%u", folder, stamp, tries);
}

/* The draft lies outside the folder, where PAPI's script would trip over it. */
static int publish(const struct hl_file *file, long long rank)
{
	char draft[sizeof(parent) + 64], path[sizeof(folder) + 64];
	struct timespec now[2];

	snprintf(draft, sizeof(draft), "%s/.papi_hl_%d_%lld", parent, getpid(),
	         PAPI_get_real_nsec());
	int r = pc_write_whole(draft, hl_file_write, file);

	/* A file that is there is another process's, so this one takes the next free number. */
	for (long long number = rank; r == 0; number += 1000000) {
		snprintf(path, sizeof(path), "%s/rank_%06lld.json", folder, number);
		if (access(path, F_OK) == 0)
			continue;
		r = rename(draft, path) < 0 ? pc_errno() : 0;
		break;
	}
	if (r < 0)
		unlink(draft);

	/* The kernel's own stamp is too coarse to tell this run from the next. */
	clock_gettime(CLOCK_REALTIME, &now[0]);
	now[1] = now[0];
	utimensat(AT_FDCWD, folder, now, 0);
	return r;
}

static int write_file(const struct hl_file *file, long long rank)
{
	if (getenv("PAPI_REPORT")) {
		flockfile(stdout);
		hl_file_write(stdout, file);
		funlockfile(stdout);
	}

	make_folders(parent);
	PC_AUTO(close) int lock = pc_lock_folder(parent);
	set_old_folder_aside();
	mkdir(folder, 0777);

	/* A forked child leaves the rank's own number to its parent. */
	int r = publish(file, papi_forks ? rank + 1000000 : rank);
	if (r == 0 && getenv("PAPI_HL_VERBOSE"))
		fprintf(stderr, "libpcclient: PAPI's regions are in %s\n", pc_quote(folder).text);
	return r;
}

int hl_output_write(const struct pc_result *result)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct hl_file file = hl_file_of(&arena, events, result);

	int r = pc_arena_check(&arena);
	if (r == 0 && file.threads.size)
		r = write_file(&file, result->rank == PC_UNKNOWN ? 0 : result->rank);
	if (r < 0)
		pc_warn(PC_TOPIC_OUTPUT, "cannot write into %s: %s; 'pcctl list' has the totals",
		        pc_quote(folder).text, strerror(-r));
	return r;
}
