/*
 * LIKWID's marker macros, as regions of libpcclient. As with LIKWID, they do nothing unless
 * LIKWID_PERFMON is defined. Build with "pkg-config --cflags --libs pcclient-likwid".
 */
#ifndef PCCLIENT_LIKWID_MARKER_H
#define PCCLIENT_LIKWID_MARKER_H

#ifdef LIKWID_PERFMON
#include "likwid.h"
#define PC_LIKWID_CALL(call) call
#else
#define PC_LIKWID_CALL(call)
#endif

#define LIKWID_MARKER_INIT PC_LIKWID_CALL(likwid_markerInit())
#define LIKWID_MARKER_THREADINIT PC_LIKWID_CALL(likwid_markerThreadInit())
#define LIKWID_MARKER_SWITCH PC_LIKWID_CALL(likwid_markerNextGroup())
#define LIKWID_MARKER_CLOSE PC_LIKWID_CALL(likwid_markerClose())
#define LIKWID_MARKER_REGISTER(tag) PC_LIKWID_CALL(likwid_markerRegisterRegion(tag))
#define LIKWID_MARKER_START(tag) PC_LIKWID_CALL(likwid_markerStartRegion(tag))
#define LIKWID_MARKER_STOP(tag) PC_LIKWID_CALL(likwid_markerStopRegion(tag))
#define LIKWID_MARKER_RESET(tag) PC_LIKWID_CALL(likwid_markerResetRegion(tag))
#define LIKWID_MARKER_GET(tag, n_events, events, seconds, calls) \
	PC_LIKWID_CALL(likwid_markerGetRegion(tag, n_events, events, seconds, calls))

/* pcd counts no GPU. With LIKWID_NVMON these stay undefined, so that the build says so. */
#ifndef LIKWID_NVMON
#define LIKWID_NVMARKER_INIT
#define LIKWID_NVMARKER_THREADINIT
#define LIKWID_NVMARKER_SWITCH
#define LIKWID_NVMARKER_CLOSE
#define LIKWID_NVMARKER_REGISTER(tag)
#define LIKWID_NVMARKER_START(tag)
#define LIKWID_NVMARKER_STOP(tag)
#define LIKWID_NVMARKER_RESET(tag)
#define LIKWID_NVMARKER_GET(tag, n_gpus, n_events, events, seconds, calls)
#endif

#endif
