/*
 * The size and order of stubs depend on the linker and its options. But each jumps through a slot
 * of the global offset table, and the slot's relocation names the function.
 */
#include "libclient/profile/writer/plt.h"

#include <string.h>

#include "libclient/profile/writer/elf_section.h"

enum {
	STUB_MAX = 24, /* in bytes */
};

struct stub {
	size_t size; /* 0 if none begins there */
	uint64_t slot;
};

/* The code has STUB_MAX bytes. */
typedef struct stub decoder(const uint8_t *code, uint64_t address);

static struct stub decode_x86(const uint8_t *code, uint64_t address)
{
	size_t at = 0;
	int32_t distance;

	if (memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0) /* endbr64 */
		at += 4;
	if (memcmp(code + at, "\x41\xbb", 2) == 0) /* mold's mov $INDEX, %r11d */
		at += 6;
	if (code[at] == 0xf2) /* bnd */
		at++;
	if (memcmp(code + at, "\xff\x25", 2) != 0) /* jmp *DISTANCE(%rip) */
		return (struct stub){ 0 };
	memcpy(&distance, code + at + 2, sizeof(distance));
	at += 6;
	/* A push and a jump follow, if the first call is to bind the function. */
	return (struct stub){ code[at] == 0x68 ? at + 10 : at, address + at + (uint64_t)distance };
}

static struct stub decode_arm64(const uint8_t *code, uint64_t address)
{
	uint32_t words[STUB_MAX / 4];

	memcpy(words, code, sizeof(words));
	size_t at = words[0] == 0xd503245f; /* bti c */
	uint32_t adrp = words[at], ldr = words[at + 1];

	/* adrp x16, PAGES; ldr x17, [x16, OFFSET] */
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return (struct stub){ 0 };
	uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), sign = 1 << 20;
	uint64_t page = ((address + 4 * at) >> 12) + ((pages ^ sign) - sign);

	for (; at < PC_LENGTH(words); at++)
		if (words[at] == 0xd61f0220) /* br x17 */
			return (struct stub){ 4 * (at + 1),
				              (page << 12) + UINT64_C(8) * (ldr >> 10 & 0xfff) };
	return (struct stub){ 0 };
}

/* A relocation without a symbol is for an IFUNC of the file's own, and has its resolver. */
static const char *target_of(const struct pc_symbols *symbols, const GElf_Rela *relocation,
                             Elf_Data *table, size_t strings)
{
	uint64_t type = GELF_R_TYPE(relocation->r_info), index = GELF_R_SYM(relocation->r_info);
	GElf_Sym symbol;

	if (type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE)
		return pc_symbols_find(symbols, (uint64_t)relocation->r_addend);
	return index && gelf_getsym(table, (int)index, &symbol)
	               ? elf_strptr(symbols->elf, strings, symbol.st_name)
	               : NULL;
}

/* The slots' indexes are those of their stubs. */
static bool name_stubs(const struct pc_symbols *symbols, const struct pc_section *section,
                       const struct pc_ranges *slots, struct pc_range *stubs)
{
	Elf_Scn *linked = elf_getscn(symbols->elf, section->header.sh_link);
	GElf_Shdr header = { 0 };
	Elf_Data *relocations, *table;
	GElf_Rela relocation;

	gelf_getshdr(linked, &header);
	if (!pc_section_read(section->handle, &relocations) || !pc_section_read(linked, &table))
		return false;
	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		const struct pc_range *slot = pc_ranges_find(slots, relocation.r_offset);

		if (slot)
			stubs[slot->index].name =
				target_of(symbols, &relocation, table, header.sh_link);
	}
	return true;
}

static bool find_stubs(const struct pc_section *section, decoder *decode, struct pc_ranges *stubs,
                       struct pc_ranges *slots)
{
	Elf_Data *data;

	if (!pc_section_read(section->handle, &data))
		return false;
	for (size_t at = 0; at < data->d_size;) {
		uint64_t address = section->header.sh_addr + at;
		uint8_t code[STUB_MAX] = { 0 };
		size_t left = data->d_size - at;

		memcpy(code, (uint8_t *)data->d_buf + at, left < STUB_MAX ? left : STUB_MAX);
		struct stub stub = decode(code, address);
		struct pc_range range = { address, address + stub.size, .kind = PC_SYMBOL_PLT };
		struct pc_range slot = { stub.slot, stub.slot + 1, .index = stubs->count };

		if (range.end > range.start &&
		    (!pc_ranges_add(stubs, range) || !pc_ranges_add(slots, slot)))
			return false;
		/* Every linker aligns its stubs to 4 bytes at least. */
		at += stub.size ? (stub.size + 3) / 4 * 4 : 4;
	}
	return true;
}

bool pc_plt_add_stubs(const struct pc_symbols *symbols, struct pc_ranges *ranges)
{
	PC_AUTO(pc_ranges_clear) struct pc_ranges stubs = { 0 };
	PC_AUTO(pc_ranges_clear) struct pc_ranges slots = { 0 };
	GElf_Ehdr file;

	if (!gelf_getehdr(symbols->elf, &file) ||
	    (file.e_machine != EM_X86_64 && file.e_machine != EM_AARCH64))
		return true;
	decoder *decode = file.e_machine == EM_X86_64 ? decode_x86 : decode_arm64;

	for (struct pc_section each = { 0 }; pc_section_next(symbols->elf, &each);)
		if ((strncmp(each.name, ".plt", 4) == 0 || strcmp(each.name, ".iplt") == 0) &&
		    !find_stubs(&each, decode, &stubs, &slots))
			return false;
	if (!stubs.count)
		return true;
	if (!pc_ranges_index(&slots))
		return false;
	for (struct pc_section each = { 0 }; pc_section_next(symbols->elf, &each);)
		if (each.header.sh_type == SHT_RELA &&
		    !name_stubs(symbols, &each, &slots, stubs.items))
			return false;
	for (size_t i = 0; i < stubs.count; i++)
		if (stubs.items[i].name && !pc_ranges_add(ranges, stubs.items[i]))
			return false;
	return true;
}
