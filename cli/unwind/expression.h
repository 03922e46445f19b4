/* DWARF expressions, as far as unwind tables use them. libdw decodes them, but has no evaluator. */
#pragma once

#include <elfutils/libdw.h>

#include "cli/unwind/registers.h"

struct expression {
	const Dwarf_Op *operations;
	size_t length;
};

struct expression_input {
	const struct registers *registers;
	struct stack_image *stack;
	uint64_t cfa; /* the canonical frame address: the stack pointer before the call */
};

/* False if it needs what is not known, or has an operation that is not. */
bool expression_evaluate(struct expression expression, const struct expression_input *input,
                         uint64_t *ret);

/* Whether it gives a register's value itself, rather than the address where that was saved. */
bool expression_gives_value(struct expression expression);
