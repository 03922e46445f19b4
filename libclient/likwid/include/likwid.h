/*
 * The marker calls of LIKWID, as regions of libpcclient. The rest of LIKWID's library is not here.
 * Each call is about the calling thread.
 */
#ifndef PCCLIENT_LIKWID_H
#define PCCLIENT_LIKWID_H

/* Programs for LIKWID 4 take the macros from this header. */
#include "likwid-marker.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* The first two open the thread's counters, which the first region would do otherwise. */
void likwid_markerInit(void);
void likwid_markerThreadInit(void);

/* These do nothing. Events take turns by themselves, and the report is written at exit. */
void likwid_markerNextGroup(void);
void likwid_markerClose(void);

/* These give 0 or a negative errno. Regions may nest or overlap. */
int likwid_markerRegisterRegion(const char *tag);
int likwid_markerStartRegion(const char *tag);
int likwid_markerStopRegion(const char *tag);

/* Forgets the region's finished calls. */
int likwid_markerResetRegion(const char *tag);

/*
 * The totals of the finished calls. *n_events is the room in events, and then the number that were
 * written. An event that was not counted is NAN. Any pointer but the tag may be NULL.
 */
void likwid_markerGetRegion(const char *tag, int *n_events, double *events, double *seconds,
                            int *calls);

int likwid_getProcessorId(void);

/* Both bind the calling thread, and give 1 if that worked and 0 if not. */
int likwid_pinProcess(int cpu);
int likwid_pinThread(int cpu);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
