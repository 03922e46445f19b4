#include "libclient/profile/writer/vdso.h"

#include <string.h>

#include "libclient/profile/writer/mapped_file.h"

enum {
	WRAPPER_MAX = 64, /* in bytes */
};

/*
 * Of a jump or call at that address, or 0. On x86 it may look at the middle of an instruction, but
 * four such bytes hardly ever lead into so small a file.
 */
static uint64_t target_of(int machine, const uint8_t *code, size_t size, uint64_t address)
{
	int32_t word;

	if (machine == EM_X86_64 && size >= 5 && (*code == 0xe8 || *code == 0xe9)) {
		memcpy(&word, code + 1, sizeof(word));
		return address + 5 + (uint64_t)word;
	}
	if (machine == EM_AARCH64 && size >= 4 && address % 4 == 0 && (code[3] & 0x7c) == 0x14) {
		memcpy(&word, code, sizeof(word));
		return address + 4 * (uint64_t)(((word & 0x3ffffff) ^ 0x2000000) - 0x2000000);
	}
	return 0;
}

bool pc_vdso_add_labels(const struct pc_symbols *symbols, struct pc_ranges *ranges)
{
	size_t size = 0;
	const uint8_t *image = (const uint8_t *)elf_rawfile(symbols->elf, &size);
	GElf_Ehdr file;

	if (!image || !gelf_getehdr(symbols->elf, &file))
		return true;
	for (size_t i = 0; i < symbols->functions.count; i++) {
		const struct pc_range *function = &symbols->functions.items[i];
		uint64_t length = function->end - function->start, offset;

		if (length > WRAPPER_MAX ||
		    !pc_elf_offset_of(symbols->elf, function->start, &offset) ||
		    offset + length > size)
			continue;
		for (uint64_t at = 0; at < length; at++) {
			struct pc_range label = { .end = size,
				                  .name = function->name,
				                  .kind = PC_SYMBOL_LABEL };

			label.start = target_of(file.e_machine, image + offset + at, length - at,
			                        function->start + at);
			if (label.start && !pc_ranges_add(ranges, label))
				return false;
		}
	}
	return true;
}
