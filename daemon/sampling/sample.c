#include "daemon/sampling/sample.h"

#include <string.h>
#include <sys/param.h>

struct fields {
	const char *next;
	size_t left;
	bool is_short;
};

static const void *take_bytes(struct fields *fields, uint64_t size)
{
	const char *bytes = fields->next;

	fields->is_short |= size > fields->left;
	if (fields->is_short)
		return NULL;
	fields->next += size;
	fields->left -= size;
	return bytes;
}

static uint64_t take_word(struct fields *fields)
{
	uint64_t word = 0;
	const void *bytes = take_bytes(fields, sizeof(word));

	if (bytes)
		memcpy(&word, bytes, sizeof(word));
	return word;
}

/* On both architectures, the kernel has the upper half. So have the markers in a chain. */
static bool is_user_address(uint64_t address)
{
	return !(address >> 63);
}

static void take_chain(struct fields *fields, struct sample *sample)
{
	uint64_t left = take_word(fields);
	bool is_in_user_part = false;

	for (; left && !fields->is_short && sample->depth < PERF_MAX_STACK_DEPTH; left--) {
		uint64_t address = take_word(fields);

		if (!is_in_user_part)
			is_in_user_part = address == (uint64_t)PERF_CONTEXT_USER;
		else if (is_user_address(address))
			sample->chain[sample->depth++] = address;
		else
			break;
	}
}

/* A late interrupt can find the kernel's values in the user's registers. Unwinding needs none. */
static void take_copy(struct fields *fields, struct sample *sample)
{
	uint64_t abi = take_word(fields);

	for (size_t i = 0; i < PC_N_REGISTERS; i++) {
		uint64_t value = abi == PERF_SAMPLE_REGS_ABI_NONE ? 0 : take_word(fields);

		sample->registers[i] = is_user_address(value) ? value : 0;
	}
	sample->chain[sample->depth++] = sample->registers[PC_REGISTER_IP];

	/* What follows the copy in its room is left from earlier records. */
	uint64_t room = take_word(fields);
	sample->stack = take_bytes(fields, room);
	uint64_t size = room && abi == PERF_SAMPLE_REGS_ABI_64 ? take_word(fields) : 0;
	sample->stack_size = MIN(size, room);
}

bool sample_parse(struct ring_record record, uint64_t period, bool has_copy, struct sample *ret)
{
	const struct sample_record *start = record.whole;
	struct fields fields = { record.whole, record.header.size, false };

	take_bytes(&fields, offsetof(struct sample_record, period));
	ret->pid = (pid_t)start->pid;
	ret->tid = (pid_t)start->tid;
	ret->weight = period ? period : take_word(&fields);
	ret->depth = 0;
	(has_copy ? take_copy : take_chain)(&fields, ret);
	return !fields.is_short;
}
