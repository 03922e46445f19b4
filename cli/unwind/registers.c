#include "cli/unwind/registers.h"

#include <string.h>

#include "proto/perf_abi.h"

_Static_assert((int)N_REGISTERS == (int)PC_N_REGISTERS, "a sample has every register");

#ifdef __aarch64__
struct registers registers_of_sample(const uint64_t *sampled)
{
	struct registers registers = { 0 };

	memcpy(registers.values, sampled, sizeof(registers.values));
	return registers;
}

/* Which bits those are depends on the kernel. On a CPU without signatures, XPACLRI does nothing. */
uint64_t registers_plain_address(uint64_t address)
{
	register uint64_t link __asm__("x30") = address;

	__asm__("hint #7" : "+r"(link));
	return link;
}
#else
struct registers registers_of_sample(const uint64_t *sampled)
{
	static const uint8_t numbers[] = {
		0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15
	};
	struct registers registers = { 0 };

	for (size_t i = 0; i < PC_LENGTH(numbers); i++)
		registers.values[numbers[i]] = sampled[i];
	return registers;
}

uint64_t registers_plain_address(uint64_t address)
{
	return address;
}
#endif

bool stack_image_read(struct stack_image *stack, uint64_t address, uint64_t *ret)
{
	if (stack->size < sizeof(*ret) || address - stack->start > stack->size - sizeof(*ret)) {
		stack->missed = address;
		return false;
	}
	memcpy(ret, stack->bytes + (address - stack->start), sizeof(*ret));
	return true;
}
