/*
 * The basic calls of gperftools' CPU profiler, made through pcd, with no signal. Any thread may
 * call them. Build with "pkg-config --cflags --libs pcclient-profiler".
 */
#ifndef PCCLIENT_GPERFTOOLS_PROFILER_H
#define PCCLIENT_GPERFTOOLS_PROFILER_H

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/*
 * Samples every thread, CPUPROFILE_FREQUENCY times a second if that is set. Returns 1, or else 0
 * after a line on stderr.
 */
int ProfilerStart(const char *path);

/* Writes what has been sampled so far. */
void ProfilerFlush(void);

/* Writes the profile, and ends it. A normal exit does the same. */
void ProfilerStop(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
