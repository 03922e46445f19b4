/* What the adapter wraps of libgomp and of LLVM's libomp, with the number of arguments. */
#pragma once

/* Each takes the region's function, and then its data. */
#define PC_GOMP_PARALLELS(X)                                \
	X(GOMP_parallel, 4)                                 \
	X(GOMP_parallel_loop_dynamic, 8)                    \
	X(GOMP_parallel_loop_guided, 8)                     \
	X(GOMP_parallel_loop_maybe_nonmonotonic_runtime, 7) \
	X(GOMP_parallel_loop_nonmonotonic_dynamic, 8)       \
	X(GOMP_parallel_loop_nonmonotonic_guided, 8)        \
	X(GOMP_parallel_loop_nonmonotonic_runtime, 7)       \
	X(GOMP_parallel_loop_runtime, 7)                    \
	X(GOMP_parallel_loop_static, 8)                     \
	X(GOMP_parallel_reductions, 4)                      \
	X(GOMP_parallel_sections, 5)

/* Each may wait for the rest of the team. libomp does so to reduce in a tree, even with nowait. */
#define PC_OMP_BARRIERS(X)                             \
	X(GOMP_barrier, 0)                             \
	X(GOMP_barrier_cancel, 0)                      \
	X(GOMP_loop_end, 0)                            \
	X(GOMP_loop_end_cancel, 0)                     \
	X(GOMP_sections_end, 0)                        \
	X(GOMP_sections_end_cancel, 0)                 \
	X(GOMP_single_copy_end, 1)                     \
	X(GOMP_single_copy_start, 0)                   \
	X(GOMP_workshare_task_reduction_unregister, 1) \
	X(__kmpc_barrier, 2)                           \
	X(__kmpc_cancel_barrier, 2)                    \
	X(__kmpc_copyprivate, 6)                       \
	X(__kmpc_end_reduce, 3)                        \
	X(__kmpc_reduce, 7)                            \
	X(__kmpc_reduce_nowait, 7)

/* These have wrappers of their own, and so need no count. */
#define PC_OMP_OTHERS(X)                    \
	X(GOMP_task, )                      \
	X(GOMP_taskloop, )                  \
	X(GOMP_taskloop_ull, )              \
	X(__kmpc_end_serialized_parallel, ) \
	X(__kmpc_fork_call, )               \
	X(__kmpc_omp_task_alloc, )          \
	X(__kmpc_serialized_parallel, )

#define PC_OMP_ENTRY_POINTS(X) PC_GOMP_PARALLELS(X) PC_OMP_BARRIERS(X) PC_OMP_OTHERS(X)

#define PC_OMP_SLOT(symbol, count) SLOT_##symbol,
enum pc_omp_slot {
	PC_OMP_ENTRY_POINTS(PC_OMP_SLOT) PC_OMP_SLOTS
};
