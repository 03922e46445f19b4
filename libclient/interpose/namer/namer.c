#include "libclient/interpose/namer/namer.h"

#include <string.h>

#include "libclient/interpose/namer/function_name.h"
#include "libclient/interpose/namer/lent_fds.h"
#include "libclient/interpose/namer/local_debuginfo.h"
#include "libclient/interpose/namer/source_frames.h"
#include "libclient/profile/initial_maps.h"
#include "libclient/profile/writer/symbols.h"
#include "proto/text.h"

struct pc_object_file {
	struct pc_symbols symbols;
	uint64_t offset_bias; /* from an offset in the file to an address here */
	Dwarf *dwarf;
	Dwarf_Addr dwarf_bias;
};

/* The kernel's map gives a path that is absolute, and tells a file that has been replaced. */
static void load(struct pc_object_file *file, uintptr_t address)
{
	static const Dwfl_Callbacks search = { .find_debuginfo = pc_find_local_debuginfo };
	PC_AUTO(pc_initial_maps_clear) struct pc_initial_maps maps = { 0 };
	struct pc_symbols *symbols = &file->symbols;

	pc_initial_maps_read(&maps, getpid());
	const struct pc_mapping *code = pc_initial_maps_find(&maps, address);
	symbols->search = &search;
	if (code && pc_symbols_load(symbols, code->path, code->inode, maps.read_ns) == 0 &&
	    symbols->module) {
		pc_lent_fds_add(symbols->fd);
		file->offset_bias = code->start - code->offset;
		file->dwarf = dwfl_module_getdwarf(symbols->module, &file->dwarf_bias);
	} else {
		pc_symbols_clear(symbols);
	}
	pc_lent_fds_close();
}

static bool is_library_file(const char *file)
{
	return strncmp(basename(file), "Kokkos", strlen("Kokkos")) == 0 ||
	       strstr(file, "/include/c++/");
}

static bool is_library_function(const char *function)
{
	static const char *const namespaces[] = { "Kokkos::", "KokkosBlas::", "KokkosSparse::",
		                                  "std::" };

	return pc_text_starts_with_any(function, namespaces, PC_LENGTH(namespaces));
}

static void name_place(struct pc_object_file **cache, uintptr_t bias, struct pc_place place,
                       struct pc_source *source)
{
	bool is_entry = place.kind == PC_FUNCTION_ENTRY;
	bool skips_kokkos = place.kind == PC_CALL_OUTSIDE_KOKKOS;
	uintptr_t address = place.address - !is_entry;
	struct pc_source_frames frames = { 0 };

	if (!*cache && (*cache = calloc(1, sizeof(**cache))))
		load(*cache, address);
	const struct pc_object_file *file = *cache;
	if (!file)
		return;

	if (file->dwarf)
		pc_source_frames_find(file->dwarf, address - bias - file->dwarf_bias, is_entry,
		                      &frames);
	bool has_line = frames.count;
	while (skips_kokkos && frames.count && is_library_file(frames.items[frames.count - 1].file))
		frames.count--;

	const struct pc_source_frame *frame = frames.count ? &frames.items[frames.count - 1] : NULL;
	const struct pc_symbol *symbol =
		pc_symbols_find(&file->symbols, address - file->offset_bias);
	const char *function = frame && frame->function ? frame->function
	                       : symbol                 ? symbol->name
	                                                : "";
	pc_function_name(function, frames.is_fortran, source->function, sizeof(source->function));

	/* Line 0 is code that the compiler has merged from several lines. */
	if (frame && frame->line)
		snprintf(source->place, sizeof(source->place), "%.100s:%d", basename(frame->file),
		         frame->line);
	else if (skips_kokkos && !frame && (has_line || is_library_function(source->function)))
		*source->place = '\0';
}

/* The one symbol that the module exports. late_load.c looks it up. */
__attribute__((visibility("default"))) pc_namer *const pc_module_namer = name_place;
