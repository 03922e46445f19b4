#include "cli/unwind/rule.h"

#include <dwarf.h>
#include <string.h>

#define RELATIVE_TO(number, offset)                                                \
	{                                                                          \
		&(const Dwarf_Op){ DW_OP_bregx, number, (uint64_t)(offset), 0 }, 1 \
	}
#define SAVED(...)                                               \
	.saved = (const struct saved_register[]){ __VA_ARGS__ }, \
	.n_saved = PC_LENGTH(((const struct saved_register[]){ __VA_ARGS__ }))

enum {
	OWN_OPERATIONS = 3, /* the room that libdw asks for, to spell out a simple rule */
};

const struct rule rule_outermost = { .kind = RULE_OUTERMOST };

#ifdef __aarch64__
const struct rule rule_at_entry = { .return_register = REGISTER_RA,
	                            .cfa = RELATIVE_TO(REGISTER_SP, 0) };

/* The frame record can be anywhere in its frame, so the caller's stack pointer stays unknown. */
const struct rule rule_by_frame_pointer = {
	.return_register = REGISTER_RA,
	.cfa = RELATIVE_TO(REGISTER_FP, 16),
	SAVED({ REGISTER_FP, RELATIVE_TO(REGISTER_FP, 0) },
	      { REGISTER_RA, RELATIVE_TO(REGISTER_FP, 8) }, { .number = REGISTER_SP }),
};

/* The kernel's frame has a siginfo of 128 bytes, then a ucontext with registers from 184 on. */
#define IN_SIGNAL_FRAME(number)                                            \
	{                                                                  \
		number, RELATIVE_TO(REGISTER_SP, 128 + 184 + 8 * (number)) \
	}

/* No compiler finds a caller through any other register. */
static const struct rule rule_in_signal_frame = {
	.kind = RULE_SIGNAL,
	.return_register = REGISTER_PC,
	.cfa = RELATIVE_TO(REGISTER_SP, 0),
	SAVED(IN_SIGNAL_FRAME(REGISTER_FP), IN_SIGNAL_FRAME(REGISTER_RA),
	      IN_SIGNAL_FRAME(REGISTER_SP), IN_SIGNAL_FRAME(REGISTER_PC)),
};

const struct rule *rule_for_signal_return(const void *code, size_t size)
{
	static const uint32_t instructions[] = { 0xd2801168,
		                                 0xd4000001 }; /* mov x8, #139; svc #0 */

	return size >= sizeof(instructions) && memcmp(code, instructions, sizeof(instructions)) == 0
	               ? &rule_in_signal_frame
	               : NULL;
}
#else
const struct rule rule_at_entry = {
	.return_register = REGISTER_RA,
	.cfa = RELATIVE_TO(REGISTER_SP, 8),
	SAVED({ REGISTER_RA, RELATIVE_TO(REGISTER_SP, 0) }),
};

const struct rule rule_by_frame_pointer = {
	.return_register = REGISTER_RA,
	.cfa = RELATIVE_TO(REGISTER_FP, 16),
	SAVED({ REGISTER_FP, RELATIVE_TO(REGISTER_FP, 0) },
	      { REGISTER_RA, RELATIVE_TO(REGISTER_FP, 8) }),
};

/* Here that code is in libc, which has tables for it. */
const struct rule *rule_for_signal_return(const void *code, size_t size)
{
	(void)code, (void)size;
	return NULL;
}
#endif

static struct expression keep(struct expression expression, Dwarf_Op **room)
{
	Dwarf_Op *kept = *room;

	memcpy(kept, expression.operations, expression.length * sizeof(*kept));
	*room += expression.length;
	return (struct expression){ kept, expression.length };
}

static struct rule *copy_of(const struct rule *rule)
{
	size_t n_operations = rule->cfa.length;

	for (size_t i = 0; i < rule->n_saved; i++)
		n_operations += rule->saved[i].place.length;

	struct rule *copy = malloc(sizeof(*copy) + rule->n_saved * sizeof(*rule->saved) +
	                           n_operations * sizeof(Dwarf_Op));
	if (!copy)
		return NULL;
	struct saved_register *saved = (void *)(copy + 1);
	Dwarf_Op *room = (void *)(saved + rule->n_saved);

	*copy = *rule;
	copy->saved = saved;
	copy->cfa = keep(rule->cfa, &room);
	for (size_t i = 0; i < rule->n_saved; i++)
		saved[i] = (struct saved_register){ rule->saved[i].number,
			                            keep(rule->saved[i].place, &room) };
	return copy;
}

int rule_from_tables(Dwarf_CFI *tables, uint64_t address, struct rule **ret)
{
	PC_AUTO(free) Dwarf_Frame *row = NULL;
	Dwarf_Op spelled_out[N_REGISTERS][OWN_OPERATIONS], *operations;
	struct saved_register saved[N_REGISTERS];
	bool is_signal = false;
	size_t length;

	*ret = NULL;
	if (dwarf_cfi_addrframe(tables, address, &row) != 0 ||
	    dwarf_frame_cfa(row, &operations, &length) != 0 || !length)
		return 0;
	struct rule rule = { .return_register =
		                     (unsigned)dwarf_frame_info(row, NULL, NULL, &is_signal),
		             .cfa = { operations, length },
		             .saved = saved };
	if (rule.return_register >= N_REGISTERS)
		return 0;
	rule.kind = is_signal ? RULE_SIGNAL : RULE_CALL;

	/*
	 * Some versions of libdw call rbx undefined where it is untouched. So "undefined" is heeded
	 * only for the return address, where it marks the outermost frame.
	 */
	for (unsigned number = 0; number < N_REGISTERS; number++) {
		if (dwarf_frame_register(row, (int)number, spelled_out[number], &operations,
		                         &length) != 0)
			return 0;
		if (length)
			saved[rule.n_saved++] =
				(struct saved_register){ number, { operations, length } };
		else if (operations && number == rule.return_register)
			rule.kind = RULE_OUTERMOST;
	}
	return (*ret = copy_of(&rule)) ? 0 : -ENOMEM;
}

static bool restore(const struct saved_register *saved, const struct expression_input *input,
                    uint64_t *value)
{
	uint64_t place;

	if (!expression_evaluate(saved->place, input, &place))
		return false;
	if (expression_gives_value(saved->place)) {
		*value = place;
		return true;
	}
	/* Tables go on naming the place of a register that an epilogue has popped. */
	if (place < input->stack->start && input->cfa >= input->stack->start &&
	    saved->number != REGISTER_RA)
		return true;
	return stack_image_read(input->stack, place, value);
}

bool rule_apply(const struct rule *rule, struct stack_image *stack, struct registers *registers)
{
	struct expression_input input = { registers, stack, 0 };
	struct registers caller = *registers;

	if (!expression_evaluate(rule->cfa, &input, &input.cfa))
		return false;
	caller.values[REGISTER_SP] = input.cfa;
	caller.unknown &= ~(UINT64_C(1) << REGISTER_SP);

	for (const struct saved_register *saved = rule->saved; saved < rule->saved + rule->n_saved;
	     saved++) {
		uint64_t bit = UINT64_C(1) << saved->number;

		caller.unknown = restore(saved, &input, &caller.values[saved->number])
		                         ? caller.unknown & ~bit
		                         : caller.unknown | bit;
	}
	if (caller.unknown >> rule->return_register & 1)
		return false;
	caller.values[REGISTER_PC] = registers_plain_address(caller.values[rule->return_register]);
	*registers = caller;
	return true;
}
