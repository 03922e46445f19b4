#include "libclient/profile/writer/code_file.h"

#include <sys/param.h>

#include "libclient/profile/writer/eh_frame.h"
#include "libclient/profile/writer/mapped_file.h"
#include "libclient/profile/writer/plt.h"
#include "libclient/profile/writer/vdso.h"

int pc_code_file_open(struct pc_code_file *file, const char *path, uint64_t inode,
                      uint64_t mapped_ns)
{
	file->debug_info.symbols = &file->symbols;
	return pc_symbols_load(&file->symbols, path, inode, mapped_ns);
}

void pc_code_file_clear(struct pc_code_file *file)
{
	pc_ranges_clear(&file->rest);
	pc_debug_info_clear(&file->debug_info);
	pc_symbols_clear(&file->symbols);
}

/* A label reaches to whatever begins next, and no further than a function that begins with it. */
static void end_labels(struct pc_ranges *sorted)
{
	uint64_t next = UINT64_MAX;

	for (size_t i = sorted->count; i-- > 0;) {
		struct pc_range *range = &sorted->items[i];

		if (i + 1 < sorted->count && range[1].start > range->start)
			next = range[1].start;
		if (range->kind == PC_SYMBOL_LABEL)
			range->end = MIN(range->end, next);
	}
	for (size_t i = 1; i < sorted->count; i++) {
		struct pc_range *range = &sorted->items[i];

		if (range->kind == PC_SYMBOL_LABEL && range[-1].start == range->start)
			range->end = MIN(range->end, range[-1].end);
	}
}

static bool add_all(struct pc_ranges *ranges, const struct pc_ranges *more)
{
	for (size_t i = 0; i < more->count; i++)
		if (!pc_ranges_add(ranges, more->items[i]))
			return false;
	return true;
}

/* Most profiles never need this for most files. The functions with a size only end labels. */
static bool find_rest(struct pc_code_file *file)
{
	const struct pc_symbols *symbols = &file->symbols;
	struct pc_ranges *rest = &file->rest;

	file->has_rest = true;
	if (!add_all(rest, &symbols->labels) || !add_all(rest, &symbols->functions) ||
	    !pc_eh_frame_add_functions(symbols->elf, rest) || !pc_plt_add_stubs(symbols, rest) ||
	    (symbols->is_vdso && !pc_vdso_add_labels(symbols, rest)))
		return false;
	pc_symbols_sort(rest);
	end_labels(rest);
	return pc_ranges_index(rest);
}

static bool address_of(const struct pc_code_file *file, uint64_t offset, uint64_t *ret)
{
	return file->symbols.elf && pc_elf_address_of(file->symbols.elf, offset, ret);
}

int pc_code_file_prepare(struct pc_code_file *file, uint64_t offset)
{
	uint64_t address;

	return address_of(file, offset, &address)
	               ? pc_source_frames_prepare(&file->debug_info, address)
	               : 0;
}

int pc_code_file_describe(struct pc_code_file *file, uint64_t offset, struct pc_code *code)
{
	struct pc_source_function *outermost = &code->frames.items[0].function;
	uint64_t address;

	code->is_stub = false;
	code->start = 0;
	code->frames.count = 1;
	code->frames.items[0] = (struct pc_source_frame){ 0 };
	if (!address_of(file, offset, &address))
		return 0;

	int r = pc_source_frames_find(&file->debug_info, address, false, &code->frames);
	if (!code->frames.count) {
		code->frames.count = 1;
		outermost->symbol = pc_symbols_find(&file->symbols, address);
	}
	if (r < 0 || outermost->symbol || outermost->name)
		return r;

	if (!file->has_rest && !find_rest(file))
		return -ENOMEM;
	const struct pc_range *range = pc_ranges_find(&file->rest, address);
	if (!range)
		return 0;
	outermost->symbol = range->name;
	code->is_stub = range->kind == PC_SYMBOL_PLT;
	/* Nobody has a file in which to look up an offset of the vDSO. */
	if (!range->name && !file->symbols.is_vdso)
		pc_elf_offset_of(file->symbols.elf, range->start, &code->start);
	return 0;
}
