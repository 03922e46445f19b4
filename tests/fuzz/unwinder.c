/* Any registers and stack, in the code of this very process. The input is the registers, and then
 * the stack. */
#include "cli/unwind/unwinder.h"

#include <string.h>
#include <sys/param.h>

#include "proto/perf_abi.h"
#include "tests/fuzz/fuzz.h"

enum {
	STACK_START = 1 << 20,
	WORDS_MAX = 1024,
};

static struct pc_initial_maps maps;
static struct pc_profile_data profile = { .stack_size = 8 * WORDS_MAX };
static struct unwinder unwinder = { .data = &profile };

static void learn_code(void)
{
	REQUIRE(pc_initial_maps_read(&maps, getpid()) == 0 && maps.count);
	REQUIRE((profile.files = calloc(maps.count, sizeof(*profile.files))));
	for (const struct pc_mapping *code = maps.mappings; code < maps.mappings + maps.count;
	     code++)
		profile.files[profile.n_files++] =
			(struct pc_mapped_file){ code->path, code->inode, maps.read_ns };
}

/* By chance, hardly any word would point into code or into the stack. */
static uint64_t make_likely(uint64_t word)
{
	const struct pc_mapping *code = &maps.mappings[(word >> 2 & 63) % maps.count];

	if (word % 4 == 0)
		return word;
	return word % 4 == 1 ? STACK_START + (word >> 2 & 255) * 8
	                     : code->start + (word >> 8) % (code->end - code->start);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint64_t words[WORDS_MAX] = { 0 };
	size_t n_words = MAX(MIN(size / 8, WORDS_MAX), PC_N_REGISTERS);
	struct unwound_stack stack;

	if (!maps.count)
		learn_code();
	memcpy(words, data, MIN(size, sizeof(words)));
	for (size_t i = 0; i < n_words; i++)
		words[i] = make_likely(words[i]);
	/* Both architectures sample the stack pointer just before the instruction pointer. */
	words[PC_REGISTER_IP - 1] = STACK_START;

	struct pc_stack_copy copy = { .registers = words,
		                      .bytes = (const uint8_t *)(words + PC_N_REGISTERS),
		                      .size = 8 * (n_words - PC_N_REGISTERS),
		                      .code = { .initial = &maps, .has_initial_maps = true } };
	REQUIRE(unwinder_unwind(&unwinder, &copy, &stack) == 0);
	REQUIRE(stack.depth >= 1 && stack.depth <= PC_STACK_DEPTH_MAX);
	for (uint32_t i = 1; i < stack.depth; i++)
		REQUIRE(unwinder_frame(&unwinder, stack.frames[i]).file < profile.n_files);
	return 0;
}
