#include "cli/unwind/expression.h"

#include <dwarf.h>

enum {
	OPERANDS_MAX = 16,
};

struct operands {
	uint64_t values[OPERANDS_MAX];
	size_t count;
};

static bool push(struct operands *operands, uint64_t value)
{
	if (operands->count == OPERANDS_MAX)
		return false;
	operands->values[operands->count++] = value;
	return true;
}

static bool push_register(struct operands *operands, const struct registers *registers,
                          uint64_t number, uint64_t offset)
{
	return number < N_REGISTERS && !(registers->unknown >> number & 1) &&
	       push(operands, registers->values[number] + offset);
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	case DW_OP_drop:
		return true;
	default:
		return false;
	}
}

static bool apply(const Dwarf_Op *operation, const struct expression_input *input,
                  struct operands *operands)
{
	uint8_t atom = operation->atom;

	if (atom == DW_OP_call_frame_cfa)
		return push(operands, input->cfa);
	if (atom == DW_OP_bregx || atom == DW_OP_regx)
		return push_register(operands, input->registers, operation->number,
		                     atom == DW_OP_bregx ? operation->number2 : 0);
	if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
		return push_register(operands, input->registers, atom - DW_OP_breg0,
		                     operation->number);
	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
		return push(operands, atom - DW_OP_lit0);
	if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
		return push(operands, operation->number);
	if (!operands->count)
		return false;

	uint64_t *top = &operands->values[operands->count - 1];
	if (atom == DW_OP_plus_uconst)
		*top += operation->number;
	if (atom == DW_OP_plus_uconst || atom == DW_OP_stack_value)
		return true;
	if (atom == DW_OP_deref)
		return stack_image_read(input->stack, *top, top);
	return --operands->count && combine(atom, top - 1, *top);
}

bool expression_evaluate(struct expression expression, const struct expression_input *input,
                         uint64_t *ret)
{
	struct operands operands;

	operands.count = 0;
	for (size_t i = 0; i < expression.length; i++)
		if (!apply(&expression.operations[i], input, &operands))
			return false;
	if (operands.count)
		*ret = operands.values[operands.count - 1];
	return operands.count;
}

bool expression_gives_value(struct expression expression)
{
	uint8_t last = expression.operations[expression.length - 1].atom;

	return last == DW_OP_stack_value || last == DW_OP_regx;
}
