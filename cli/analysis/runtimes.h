/* Telling a program's own work from the time that it spends in MPI or in the OpenMP runtime. */
#pragma once

#include "cli/profile/stacks.h"

enum code_kind {
	CODE_WORK,
	CODE_MPI,
	CODE_OPENMP,
	CODE_POLLING, /* such as sched_yield(), which both call, but whose caller is often unknown
	               */
	CODE_KINDS,
};

enum code_kind code_kind_of(const struct function *function);

bool is_of_c_library(const struct function *function);

/* That of the innermost function that is neither inlined nor the C library's. */
enum code_kind code_kind_of_stack(const struct stacks *stacks, const struct stack *stack);
