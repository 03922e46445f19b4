/*
 * Both runtimes start a parallel region with a function that every thread of the team runs. The
 * adapter gives them its own, which runs the program's between a begin and an end. So the wait at
 * the closing barrier is outside the region.
 *
 * LLVM's runtime also has gcc's entry points, and calls its own through the loader. Each thread
 * therefore keeps track of whether it is running the program's code.
 */
#pragma once

#include "libclient/interpose/call_site.h"
#include "libclient/interpose/next_function.h"
#include "libclient/interpose/words.h"
#include "libclient/openmp/entry_points.h"
#include "libclient/openmp/fork_rate.h"

#define PC_OMP_PARALLEL "omp parallel"

enum pc_omp_activity {
	PC_OMP_SERIAL,  /* outside any parallel region */
	PC_OMP_WORKING, /* in the program's code */
	PC_OMP_WAITING, /* at a barrier inside the region */
	PC_OMP_FORKING, /* in the runtime, before its share of the region */
	PC_OMP_JOINING, /* after that: at the closing barrier, or idle */
};

struct pc_omp_thread {
	enum pc_omp_activity activity;
	const struct pc_site *region; /* NULL while it is serial or forking */
};

extern __attribute__((visibility("hidden"),
                      tls_model("initial-exec"))) _Thread_local struct pc_omp_thread pc_omp_self;

PC_HOT void pc_omp_begin_work(const struct pc_site *region)
{
	pc_omp_self = (struct pc_omp_thread){ PC_OMP_WORKING, region };
	pc_regions.begin(region->name);
}

PC_HOT void pc_omp_end_work(const struct pc_site *region)
{
	pc_regions.end(region->name);
	pc_omp_self = (struct pc_omp_thread){ PC_OMP_JOINING, region };
}

/* Gives what to put back once the region is over. */
PC_HOT struct pc_omp_thread pc_omp_begin_fork(void)
{
	struct pc_omp_thread outer = pc_omp_self;

	if (outer.activity == PC_OMP_SERIAL)
		pc_omp_note_fork();
	pc_omp_self = (struct pc_omp_thread){ PC_OMP_FORKING, NULL };
	return outer;
}

/* For a new region: does what its workers could not do without the loader's lock. */
void pc_omp_prepare(void);

/* The runtime's definition, or else a serial one, for a call from the object. Accepts NULL. */
pc_function *pc_omp_next_of(struct pc_object *caller, enum pc_omp_slot slot);

/* The same for a call that returns to this address. */
pc_function *pc_omp_next(uintptr_t return_address, enum pc_omp_slot slot);
