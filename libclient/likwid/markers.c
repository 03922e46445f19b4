#include <likwid.h>
#include <limits.h>
#include <pcclient.h>
#include <sched.h>
#include <sys/param.h>

#include "libclient/regions/by_name.h"

void likwid_markerInit(void)
{
	pc_likwid_prepare();
}

void likwid_markerThreadInit(void)
{
	pc_likwid_prepare();
}

void likwid_markerNextGroup(void)
{
}

void likwid_markerClose(void)
{
}

int likwid_markerRegisterRegion(const char *tag)
{
	return tag && *tag ? pc_likwid_prepare() : -EINVAL;
}

int likwid_markerStartRegion(const char *tag)
{
	return pc_region_begin(tag);
}

int likwid_markerStopRegion(const char *tag)
{
	return pc_likwid_end(tag);
}

int likwid_markerResetRegion(const char *tag)
{
	return tag ? pc_likwid_reset(tag) : -EINVAL;
}

void likwid_markerGetRegion(const char *tag, int *n_events, double *events, double *seconds,
                            int *calls)
{
	struct pc_name_totals totals = { 0 };

	if (tag)
		pc_likwid_read(tag, &totals);
	if (seconds)
		*seconds = (double)totals.wall_ns / PC_NS_PER_S;
	if (calls)
		*calls = (int)MIN(totals.calls, INT_MAX);
	if (!n_events)
		return;
	*n_events = events ? MAX(0, MIN(*n_events, (int)totals.n_events)) : 0;
	for (int i = 0; events && i < *n_events; i++)
		events[i] = totals.values[i];
}

int likwid_getProcessorId(void)
{
	return sched_getcpu();
}

int likwid_pinThread(int cpu)
{
	cpu_set_t *set = cpu >= 0 && cpu < INT_MAX ? CPU_ALLOC(cpu + 1) : NULL;

	if (!set)
		return 0;
	size_t size = CPU_ALLOC_SIZE(cpu + 1);
	CPU_ZERO_S(size, set);
	CPU_SET_S(cpu, size, set);
	int r = sched_setaffinity(0, size, set);
	CPU_FREE(set);
	return r == 0;
}

int likwid_pinProcess(int cpu)
{
	return likwid_pinThread(cpu);
}
