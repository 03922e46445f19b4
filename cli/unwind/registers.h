/* The registers of one frame, by their numbers in DWARF, and the stack copied with them. */
#pragma once

#include "proto/base.h"

#ifdef __aarch64__
enum {
	REGISTER_FP = 29,
	REGISTER_RA = 30, /* where the unwind tables put the return address */
	REGISTER_SP = 31,
	REGISTER_PC = 32,
};
#else
enum {
	REGISTER_FP = 6,
	REGISTER_SP = 7,
	REGISTER_RA = 16,
	REGISTER_PC = 16,
};
#endif

enum {
	N_REGISTERS = REGISTER_PC + 1,
};

struct registers {
	uint64_t values[N_REGISTERS];
	uint64_t unknown; /* a bit for each */
};

struct stack_image {
	uint64_t start; /* the stack pointer of the sample */
	const uint8_t *bytes;
	size_t size;
	uint64_t missed; /* the last address that was asked for in vain */
};

/* From the order of PC_SAMPLED_REGISTERS. */
struct registers registers_of_sample(const uint64_t *sampled);

/* A return address without the signature that arm64 may have put in its upper bits. */
uint64_t registers_plain_address(uint64_t address);

bool stack_image_read(struct stack_image *stack, uint64_t address, uint64_t *ret);
