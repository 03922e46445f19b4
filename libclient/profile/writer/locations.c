#include "libclient/profile/writer/locations.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "libclient/profile/writer/perf_map.h"
#include "libclient/profile/writer/pprof_writer.h"
#include "libclient/profile/writer/readable_name.h"

enum {
	OFFSET_OF_CUT = 1, /* in unknown code, which otherwise has only 0 */
	MAP_NOTES_MAX = 3,
};

/* A key, and so without padding. */
struct place {
	struct pc_used_file *file; /* NULL for unknown code */
	uint64_t offset;
	int64_t pid; /* for anonymous memory, and otherwise 0 */
};

struct known_map {
	struct pc_perf_map map;
	bool is_loaded;
};

static uint64_t add_place(struct pc_locations *locations, struct place place)
{
	struct pc_pprof_output *out = locations->out;
	uint64_t id;

	if (pc_pprof_intern(out, &locations->places, &place, sizeof(place), &id) && place.file &&
	    !out->is_out_of_memory)
		out->is_out_of_memory = pc_code_file_prepare(&place.file->code, place.offset) < 0;
	return id;
}

uint64_t pc_locations_add(struct pc_locations *locations, struct pc_frame frame, pid_t pid)
{
	struct pc_used_file *file = pc_mappings_use(&locations->mappings, frame.file);

	if (!file)
		return add_place(locations, (struct place){ 0 });
	return add_place(locations,
	                 (struct place){ file, frame.offset, file->is_anonymous ? pid : 0 });
}

uint64_t pc_locations_add_cut(struct pc_locations *locations)
{
	return add_place(locations, (struct place){ .offset = OFFSET_OF_CUT });
}

/* Gives the name, or NULL. Code that was mapped during the profile was listed during it too. */
static const char *find_jit_name(struct pc_locations *locations, const struct place *place)
{
	struct known_map *known = pc_cache_value(&locations->perf_maps, &place->pid,
	                                         sizeof(place->pid), sizeof(*known));

	if (!known || (!known->is_loaded &&
	               pc_perf_map_load(&known->map, (pid_t)place->pid,
	                                MIN(place->file->mapped_ns, locations->began_ns)) < 0)) {
		locations->out->is_out_of_memory = true;
		return NULL;
	}
	if (!known->is_loaded && *known->map.problem.text &&
	    locations->n_map_notes++ < MAP_NOTES_MAX)
		pc_pprof_comment(locations->out, known->map.problem);
	known->is_loaded = true;

	const struct pc_range *function = pc_ranges_find(&known->map.functions, place->offset);
	return function ? function->name : NULL;
}

static struct phrase name_of_unnamed(const struct pc_used_file *file, uint64_t start)
{
	const char *name = basename(file->path);

	if (start)
		return phrase("%s+0x%" PRIx64, name, start);
	return phrase(*file->path == '[' ? "%s" : "[%s]", name);
}

/* For the caller to free. NULL if memory has run out. */
static char *name_of(const struct pc_used_file *file, const struct pc_code *code,
                     const struct pc_source_function *function)
{
	if (!function->symbol && !function->name)
		return strdup(name_of_unnamed(file, code->start).text);

	PC_AUTO(free)
	char *name = function->symbol ? pc_readable_name(function->symbol, function->is_fortran)
	                              : strdup(function->name);
	struct phrase suffix = function->is_openmp_body
	                               ? phrase("::{OpenMP at line %d}", function->first_line)
	                               : phrase("%s", code->is_stub ? "@plt" : "");
	char *whole;

	return name && asprintf(&whole, "%s%s", name, suffix.text) >= 0 ? whole : NULL;
}

/* A line has no file of its own, so a function with lines in two files is written twice. */
static uint64_t function_of(struct pc_locations *locations, const struct pc_used_file *file,
                            const struct pc_code *code, const struct pc_source_frame *frame)
{
	const struct pc_source_function *source = &frame->function;
	Pc__Pprof__Function function = PC__PPROF__FUNCTION__INIT;
	struct pc_pprof_output *out = locations->out;
	uint64_t key[] = {
		(uintptr_t)file,        (uintptr_t)source->symbol,    (uintptr_t)source->name,
		(uintptr_t)frame->file, (uint64_t)source->first_line, code->start,
		code->is_stub,          source->is_openmp_body,
	};

	if (!pc_pprof_intern(out, &locations->functions, key, sizeof(key), &function.id))
		return function.id;

	PC_AUTO(free) char *name = name_of(file, code, source);
	out->is_out_of_memory |= !name;
	function.name = pc_pprof_string(out, name);
	/* Not the name, for want of one: pprof shortens a name that equals its symbol. */
	function.symbol = pc_pprof_string(out, source->symbol);
	function.file = pc_pprof_string(out, frame->file);
	if (frame->file && source->file && strcmp(frame->file, source->file) == 0)
		function.first_line = source->first_line;
	PC_PPROF_PUT(out, .n_functions = 1, .functions = (Pc__Pprof__Function *[]){ &function });
	return function.id;
}

static void describe(struct pc_locations *locations, const struct place *place,
                     struct pc_code *code)
{
	if (place->file && !place->pid) {
		locations->out->is_out_of_memory |=
			pc_code_file_describe(&place->file->code, place->offset, code) < 0;
		return;
	}
	*code = (struct pc_code){ .frames.count = 1 };
	if (place->file)
		code->frames.items[0].function.name = find_jit_name(locations, place);
	else
		code->frames.items[0].function.name =
			place->offset == OFFSET_OF_CUT ? PC_CUT_SHORT : "[unknown]";
}

static void put_location(struct pc_locations *locations, size_t index)
{
	const struct place *place = pc_id_table_key(&locations->places, index);
	Pc__Pprof__Line lines[PC_SOURCE_FRAMES_MAX], *list[PC_SOURCE_FRAMES_MAX];
	Pc__Pprof__Location location = PC__PPROF__LOCATION__INIT;
	struct pc_code code;

	describe(locations, place, &code);
	for (size_t i = 0; i < code.frames.count; i++) {
		const struct pc_source_frame *frame = &code.frames.items[code.frames.count - 1 - i];

		pc__pprof__line__init(list[i] = &lines[i]);
		lines[i].function = function_of(locations, place->file, &code, frame);
		lines[i].number = frame->file ? frame->line : 0;
	}
	location.id = index + 1;
	location.mapping = place->file ? place->file->id : 0;
	location.address = place->offset;
	location.n_lines = code.frames.count;
	location.lines = list;
	PC_PPROF_PUT(locations->out, .n_locations = 1,
	             .locations = (Pc__Pprof__Location *[]){ &location });
}

void pc_locations_put(struct pc_locations *locations)
{
	pc_mappings_put(&locations->mappings);
	for (size_t i = 0; !locations->out->is_out_of_memory && i < locations->places.count; i++)
		put_location(locations, i);
}

static void clear_map(void *value)
{
	pc_perf_map_clear(&((struct known_map *)value)->map);
}

void pc_locations_clear(struct pc_locations *locations)
{
	pc_mappings_clear(&locations->mappings);
	pc_cache_clear(&locations->perf_maps, clear_map);
	pc_id_table_clear(&locations->places);
	pc_id_table_clear(&locations->functions);
}
