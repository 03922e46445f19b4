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

enum code_kind code_kind_of(const struct function *function)
{
	const char *file = basename(function->file);

	/* MPI_Wtime() and omp_get_wtime() wait for nobody. */
	if (strcasestr(function->name, "wtime"))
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

enum code_kind code_kind_of_stack(const struct stacks *stacks, const struct stack *stack)
{
	static const char *const c_library[] = { "libc.", "libc-", "libpthread" };

	for (size_t level = stack->depth; level--;) {
		const struct function *function = stacks_function(stacks, stack->functions[level]);
		enum code_kind kind = code_kind_of(function);
		bool is_innermost = level + 1 == stack->depth;

		/* Without frame pointers, the runtime that called a region can seem to call libc.
		 */
		if (kind != CODE_WORK)
			return kind == CODE_OPENMP && !is_innermost ? CODE_WORK : kind;
		if (!STARTS_WITH_ANY(basename(function->file), c_library))
			break;
	}
	return CODE_WORK;
}
