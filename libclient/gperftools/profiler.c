#include <gperftools/profiler.h>
#include <libgen.h>
#include <limits.h>
#include <pcclient.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "libclient/gperftools/environment.h"
#include "libclient/gperftools_private/gperftools_private.h"

struct profiler {
	struct pc_profile *profile; /* NULL unless it is running */
	struct ProfilerState state;
	struct stat folder; /* of its file, which may not exist yet */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* What CPUPROFILE asked for, and what the program did. Neither keeps the other from running. */
static struct profiler of_run, of_program;

static struct profiler *current(void)
{
	return of_program.profile ? &of_program : &of_run;
}

static bool start(struct profiler *profiler, const char *path)
{
	struct pc_profile_options options = { .size = sizeof(options), .path = path };

	if (profiler->profile) {
		complain("a profile is running already; call ProfilerStop() first");
		return false;
	}
	if (!environment_read_rate(&options.rate))
		return false;
	if (pc_profile_start(&options, &profiler->profile) < 0) {
		complain("%s%s", profiler == &of_run ? "CPUPROFILE gives no profile: " : "",
		         pc_last_error());
		return false;
	}
	profiler->state = (struct ProfilerState){ .enabled = 1, .start_time = time(NULL) };
	snprintf(profiler->state.profile_name, sizeof(profiler->state.profile_name), "%s",
	         path ? path : "");

	struct ProfilerState copy = profiler->state;
	stat(dirname(copy.profile_name), &profiler->folder);
	return true;
}

static const char *file_name_of(const struct profiler *profiler)
{
	const char *slash = strrchr(profiler->state.profile_name, '/');

	return slash ? slash + 1 : profiler->state.profile_name;
}

static bool have_same_file(const struct profiler *a, const struct profiler *b)
{
	return a->folder.st_dev == b->folder.st_dev && a->folder.st_ino == b->folder.st_ino &&
	       strcmp(file_name_of(a), file_name_of(b)) == 0;
}

static void discard(struct profiler *profiler)
{
	pc_profile_free(profiler->profile);
	*profiler = (struct profiler){ 0 };
}

static void stop(struct profiler *profiler)
{
	if (profiler->profile && pc_profile_stop(profiler->profile) < 0)
		complain("%s", pc_last_error());
	discard(profiler);
}

int ProfilerStartWithOptions(const char *path, const struct ProfilerOptions *options)
{
	pthread_mutex_lock(&lock);
	bool has_started = start(&of_program, path);

	/* A program that reads CPUPROFILE itself must not have its file overwritten at exit. */
	if (has_started && have_same_file(&of_program, &of_run))
		discard(&of_run);
	pthread_mutex_unlock(&lock);

	if (has_started && options && options->filter_in_thread)
		complain("filter_in_thread is never called, so the profile has every thread; "
		         "'pcctl report --per-thread' shows them apart");
	return has_started;
}

int ProfilerStart(const char *path)
{
	return ProfilerStartWithOptions(path, NULL);
}

void ProfilerFlush(void)
{
	pthread_mutex_lock(&lock);
	if (current()->profile && pc_profile_flush(current()->profile) < 0)
		complain("%s", pc_last_error());
	pthread_mutex_unlock(&lock);
}

void ProfilerStop(void)
{
	pthread_mutex_lock(&lock);
	stop(current());
	pthread_mutex_unlock(&lock);
}

int ProfilingIsEnabledForAllThreads(void)
{
	pthread_mutex_lock(&lock);
	int is_enabled = current()->state.enabled;
	pthread_mutex_unlock(&lock);
	return is_enabled;
}

void ProfilerGetCurrentState(struct ProfilerState *state)
{
	uint64_t samples = 0;

	pthread_mutex_lock(&lock);
	if (current()->profile && pc_gperftools_count_samples(current()->profile, &samples) < 0)
		complain("%s", pc_last_error());
	*state = current()->state;
	state->samples_gathered = (int)MIN(samples, INT_MAX);
	pthread_mutex_unlock(&lock);
}

void ProfilerRegisterThread(void)
{
}

void ProfilerEnable(void)
{
}

void ProfilerDisable(void)
{
}

/* The profiles are the parent's, and whoever held the lock is not here. */
static void forget_in_child(void)
{
	pthread_mutex_init(&lock, NULL);
	of_run = of_program = (struct profiler){ 0 };
}

__attribute__((constructor)) static void begin_run(void)
{
	int saved_errno = errno;
	uint64_t left_by_exec = environment_profile_before_exec();
	PC_AUTO(free) char *path = environment_claim_path();

	pthread_atfork(NULL, NULL, forget_in_child);
	/* Nothing can write it any more, and it may be holding a counter. */
	if (left_by_exec)
		pc_gperftools_drop_profile(left_by_exec);
	if (path && start(&of_run, path))
		environment_note_profile(pc_gperftools_profile_id(of_run.profile));
	errno = saved_errno;
}

__attribute__((destructor)) static void end_run(void)
{
	pthread_mutex_lock(&lock);
	stop(&of_program);
	stop(&of_run);
	pthread_mutex_unlock(&lock);
}
