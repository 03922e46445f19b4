/* The functions of libgomp and of LLVM's libomp that the adapter wraps. */
#pragma once

/* Each takes the region's function, and then its data. */
#define PC_GOMP_PARALLELS(X)                             \
	X(GOMP_parallel)                                 \
	X(GOMP_parallel_loop_dynamic)                    \
	X(GOMP_parallel_loop_guided)                     \
	X(GOMP_parallel_loop_maybe_nonmonotonic_runtime) \
	X(GOMP_parallel_loop_nonmonotonic_dynamic)       \
	X(GOMP_parallel_loop_nonmonotonic_guided)        \
	X(GOMP_parallel_loop_nonmonotonic_runtime)       \
	X(GOMP_parallel_loop_runtime)                    \
	X(GOMP_parallel_loop_static)                     \
	X(GOMP_parallel_reductions)                      \
	X(GOMP_parallel_sections)

#define PC_KMP_PARALLELS(X)           \
	X(__kmpc_fork_call)           \
	X(__kmpc_serialized_parallel) \
	X(__kmpc_end_serialized_parallel)

/* Each may wait for the rest of the team. libomp does so to reduce in a tree, even with nowait. */
#define PC_OMP_BARRIERS(X)                          \
	X(GOMP_barrier)                             \
	X(GOMP_barrier_cancel)                      \
	X(GOMP_loop_end)                            \
	X(GOMP_loop_end_cancel)                     \
	X(GOMP_sections_end)                        \
	X(GOMP_sections_end_cancel)                 \
	X(GOMP_single_copy_end)                     \
	X(GOMP_single_copy_start)                   \
	X(GOMP_workshare_task_reduction_unregister) \
	X(__kmpc_barrier)                           \
	X(__kmpc_cancel_barrier)                    \
	X(__kmpc_copyprivate)                       \
	X(__kmpc_end_reduce)                        \
	X(__kmpc_reduce)                            \
	X(__kmpc_reduce_nowait)

/* Each takes a task's function first. */
#define PC_GOMP_TASKS(X) X(GOMP_task) X(GOMP_taskloop) X(GOMP_taskloop_ull)

#define PC_OMP_ENTRY_POINTS(X) \
	PC_GOMP_PARALLELS(X)   \
	PC_KMP_PARALLELS(X) PC_OMP_BARRIERS(X) PC_GOMP_TASKS(X) X(__kmpc_omp_task_alloc)

#define PC_OMP_SLOT(symbol) SLOT_##symbol,
enum pc_omp_slot {
	PC_OMP_ENTRY_POINTS(PC_OMP_SLOT) PC_OMP_SLOTS
};
