/*
 * The interface of gperftools' CPU profiler, made through pcd, with no signal. Any thread may call
 * it. Build with "pkg-config --cflags --libs pcclient-profiler".
 *
 * With CPUPROFILE=FILE in the environment, the whole run is profiled, and no call is needed. The
 * calls below act on that profile whenever the program has none of its own.
 */
#ifndef PCCLIENT_GPERFTOOLS_PROFILER_H
#define PCCLIENT_GPERFTOOLS_PROFILER_H

#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct ProfilerOptions {
	/* Never called, since a sample runs no code of the program. It gives a warning. */
	int (*filter_in_thread)(void *arg);
	void *filter_in_thread_arg;
};

struct ProfilerState {
	int enabled; /* if it is 0, so is the rest */
	time_t start_time;
	char profile_name[1024];
	int samples_gathered;
};

/*
 * Samples every thread, CPUPROFILE_FREQUENCY times a second if that is set. Returns 1, or else 0
 * after a line on stderr. options may be NULL.
 */
int ProfilerStart(const char *path);
int ProfilerStartWithOptions(const char *path, const struct ProfilerOptions *options);

/* Writes what has been sampled so far. */
void ProfilerFlush(void);

/* Writes the profile, and ends it. A normal exit does the same. */
void ProfilerStop(void);

/* Whether a profile is running. */
int ProfilingIsEnabledForAllThreads(void);

/* It asks the daemon for the samples, so keep it out of hot loops. */
void ProfilerGetCurrentState(struct ProfilerState *state);

/* Does nothing: every thread is sampled anyway. */
void ProfilerRegisterThread(void);

/* These do nothing in gperftools either. */
void ProfilerEnable(void);
void ProfilerDisable(void);

/*
 * Stores up to max_depth addresses of this thread's stack, the innermost first, and returns how
 * many. They begin skip_count frames above the caller. If a signal handler passes its third
 * argument as the context, they begin at the interrupted instruction instead.
 */
int ProfilerGetStackTrace(void **result, int max_depth, int skip_count, const void *context);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
