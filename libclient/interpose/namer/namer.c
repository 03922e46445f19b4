#include "libclient/interpose/namer/namer.h"

#include <string.h>

#include "libclient/interpose/namer/function_name.h"
#include "libclient/interpose/namer/lent_fds.h"
#include "libclient/profile/initial_maps.h"
#include "libclient/profile/writer/local_debuginfo.h"
#include "libclient/profile/writer/source_frames.h"
#include "proto/text.h"

struct pc_object_file {
	struct pc_symbols symbols;
	struct pc_debug_info debug_info;
};

static int find_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                          const char *path, const char *link, GElf_Word crc, char **ret_path)
{
	int fd = pc_find_local_debuginfo(module, data, name, base, path, link, crc, ret_path);

	pc_lent_fds_add(fd);
	return fd;
}

/* The kernel's map gives a path that is absolute, and tells a file that has been replaced. */
static void load(struct pc_object_file *file, uintptr_t address)
{
	static const Dwfl_Callbacks search = { .find_debuginfo = find_debuginfo };
	PC_AUTO(pc_initial_maps_clear) struct pc_initial_maps maps = { 0 };
	struct pc_symbols *symbols = &file->symbols;

	pc_initial_maps_read(&maps, getpid());
	const struct pc_mapping *code = pc_initial_maps_find(&maps, address);
	symbols->search = &search;
	file->debug_info.symbols = symbols;
	if (code && *code->path == '/' &&
	    pc_symbols_load(symbols, code->path, code->inode, maps.read_ns) == 0 && symbols->module)
		pc_lent_fds_add(symbols->fd);
	else
		pc_symbols_clear(symbols);
	pc_lent_fds_close();
}

static bool is_library_file(const char *file)
{
	return !file || strncmp(basename(file), "Kokkos", strlen("Kokkos")) == 0 ||
	       strstr(file, "/include/c++/");
}

static bool is_library_function(const char *function)
{
	static const char *const namespaces[] = { "Kokkos::", "KokkosBlas::", "KokkosSparse::",
		                                  "std::" };

	return pc_text_starts_with_any(function, namespaces, PC_LENGTH(namespaces));
}

/* Stored results are compared by their regions' names, so an inlined function gains no scopes. */
static const char *innermost_name(const struct pc_source_frames *frames)
{
	const struct pc_source_function *function = &frames->items[frames->count - 1].function;

	return function->own_name && (frames->count > 1 || !function->symbol) ? function->own_name
	                                                                      : function->symbol;
}

static void name_place(struct pc_object_file **cache, uintptr_t bias, struct pc_place place,
                       struct pc_source *source)
{
	bool is_entry = place.kind == PC_FUNCTION_ENTRY;
	bool skips_kokkos = place.kind == PC_CALL_OUTSIDE_KOKKOS;
	uintptr_t address = place.address - !is_entry;
	struct pc_source_frames frames;

	if (!*cache && (*cache = calloc(1, sizeof(**cache))))
		load(*cache, address);
	struct pc_object_file *file = *cache;
	if (!file)
		return;

	pc_source_frames_find(&file->debug_info, address - bias, is_entry, &frames);
	bool has_line = frames.count;
	while (skips_kokkos && frames.count && is_library_file(frames.items[frames.count - 1].file))
		frames.count--;

	const struct pc_source_frame *frame = frames.count ? &frames.items[frames.count - 1] : NULL;
	const char *function =
		frame ? innermost_name(&frames) : pc_symbols_find(&file->symbols, address - bias);
	pc_function_name(function ? function : "", frame && frame->function.is_fortran,
	                 source->function, sizeof(source->function));

	if (frame && frame->file && frame->line)
		snprintf(source->place, sizeof(source->place), "%.100s:%d", basename(frame->file),
		         frame->line);
	else if (skips_kokkos && !frame && (has_line || is_library_function(source->function)))
		*source->place = '\0';
}

/* The one symbol that the module exports. late_load.c looks it up. */
__attribute__((visibility("default"))) pc_namer *const pc_module_namer = name_place;
