#include "cli/analysis/runtimes.h"

#include <string.h>

#define STARTS_WITH_ANY(text, prefixes) pc_text_starts_with_any(text, prefixes, PC_LENGTH(prefixes))

/* Open MPI, MPICH and its descendants, and the transports and launchers under them. */
static const char *const mpi_files[] = {
	"libmpi.",   "libmpi_", "libmpich", "libmpifort", "libmpicxx", "libopen-pal", "libopen-rte",
	"mca_",      "libmca_", "libpmi",   "libucp.",    "libuct",    "libucs.",     "libucc",
	"libfabric", "libpsm",  "libhcoll", "libibverbs", "libmlx",    "libcxi",
};
static const char *const openmp_files[] = { "libgomp", "libomp.", "libomp-", "libiomp",
	                                    "libnvomp" };

/* For a runtime that was linked statically. */
static const char *const mpi_functions[] = { "MPI_",  "PMPI_", "MPID", "MPIR_",
	                                     "ompi_", "opal_", "mca_" };
static const char *const openmp_functions[] = { "GOMP_", "gomp_", "__kmp" };

/* MPI_Wtime() and omp_get_wtime() wait for nobody. */
static bool reads_clock(const char *name)
{
	return strcasestr(name, "wtime");
}

enum code_kind code_kind_of(const struct function *function)
{
	const char *file = basename(function->file);

	if (reads_clock(function->name))
		return CODE_WORK;
	if (STARTS_WITH_ANY(file, mpi_files) || STARTS_WITH_ANY(function->name, mpi_functions))
		return CODE_MPI;
	if (STARTS_WITH_ANY(file, openmp_files) ||
	    STARTS_WITH_ANY(function->name, openmp_functions))
		return CODE_OPENMP;
	if (strstr(function->name, "sched_yield") ||
	    strncmp(file, "libevent", strlen("libevent")) == 0)
		return CODE_POLLING;
	return CODE_WORK;
}

bool is_of_c_library(const struct function *function)
{
	static const char *const files[] = { "libc.", "libc-", "libpthread", "ld-linux", "[vdso]" };

	return STARTS_WITH_ANY(basename(function->file), files);
}

/* Whether the frame is in a call of MPI_Wtime(), which may go through other functions of MPI's. */
static bool is_for_clock(const struct stacks *stacks, const struct stack *stack, size_t level)
{
	while (level && code_kind_of(&stacks_frame_at(stacks, stack, level)->function) == CODE_MPI)
		level--;

	const struct frame *frame = stacks_frame_at(stacks, stack, level);
	return !frame->is_inlined && reads_clock(frame->function.name);
}

enum code_kind code_kind_of_stack(const struct stacks *stacks, const struct stack *stack)
{
	bool is_innermost = true;

	for (size_t level = stack->depth; level--;) {
		const struct frame *frame = stacks_frame_at(stacks, stack, level);

		/* A runtime's small helpers have no telling names. */
		if (frame->is_inlined)
			continue;

		enum code_kind kind = code_kind_of(&frame->function);
		if (kind == CODE_MPI && is_for_clock(stacks, stack, level))
			return CODE_WORK;
		/* After a region's tail call, the runtime that called the region seems to call
		 * libc. */
		if (kind != CODE_WORK)
			return kind == CODE_OPENMP && !is_innermost ? CODE_WORK : kind;
		if (!is_of_c_library(&frame->function))
			break;
		is_innermost = false;
	}
	return CODE_WORK;
}
