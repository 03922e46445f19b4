#include "cli/profile/pprof_frames.h"

#include <string.h>
#include <sys/param.h>

#include "libclient/profile/writer/pprof_writer.h"
#include "proto/error.h"

/* A long name may be that of many locations, so each is interned once. NULL without memory. */
static const char *text_at(struct pprof_frames *frames, int64_t index)
{
	const pprof_t *profile = frames->profile;
	const char **text = &frames->texts[MIN((uint64_t)index, profile->n_strings)];

	if (!*text)
		*text = stacks_intern(frames->stacks, pprof_string(profile, index));
	return *text;
}

/* Code that the file gives no name is one function for each binary, as in pprof. */
static const char *name_of(struct pprof_frames *frames, const Pc__Pprof__Function *function,
                           const char *file)
{
	if (function && *pprof_string(frames->profile, function->name))
		return text_at(frames, function->name);
	if (function && *pprof_string(frames->profile, function->symbol))
		return text_at(frames, function->symbol);
	return stacks_intern(frames->stacks, *file == '[' ? file
	                                     : *file      ? phrase("[%s]", basename(file)).text
	                                                  : UNKNOWN_CODE);
}

static int add_frame(struct pprof_frames *frames, const Pc__Pprof__Location *location, size_t index,
                     size_t *ret_id)
{
	const pprof_t *profile = frames->profile;
	const Pc__Pprof__Line *line = index < location->n_lines ? location->lines[index] : NULL;
	ptrdiff_t mapping = pprof_find_mapping(profile, location->mapping);
	ptrdiff_t found = line ? pprof_find_function(profile, line->function) : -1;
	const Pc__Pprof__Function *function = found < 0 ? NULL : profile->functions[found];
	const char *file = text_at(frames, mapping < 0 ? -1 : profile->mappings[mapping]->path);
	bool has_line = function && line->number > 0 && *pprof_string(profile, function->file);

	if (!file)
		return pc_fail_no_memory();
	return stacks_add_frame(frames->stacks,
	                        (struct frame){
					.function = { name_of(frames, function, file), file },
					.source = text_at(frames, has_line ? function->file : -1),
					.line = has_line ? line->number : 0,
					.is_inlined = index + 1 < location->n_lines,
				},
	                        ret_id);
}

int pprof_frames_add(struct stacks *stacks, const pprof_t *profile, struct obstack *arena,
                     struct pprof_frames *ret)
{
	size_t texts_size = (profile->n_strings + 1) * sizeof(*ret->texts);
	struct pprof_frames frames = {
		.profile = profile,
		.stacks = stacks,
		.texts = memset(arena_alloc(arena, texts_size), 0, texts_size),
		.locations = arena_alloc(arena, profile->n_locations * sizeof(*frames.locations)),
	};

	int r = stacks_add_function(stacks, (struct function){ UNKNOWN_CODE, "" }, false,
	                            &frames.unknown);
	if (r == 0)
		r = stacks_add_function(stacks, (struct function){ PC_CUT_SHORT, "" }, false,
		                        &frames.cut_short);
	for (size_t i = 0; r == 0 && i < profile->n_locations; i++) {
		struct location_frames *location = &frames.locations[i];

		location->count = MAX(profile->locations[i]->n_lines, 1);
		location->ids = arena_alloc(arena, location->count * sizeof(*location->ids));
		for (size_t j = 0; r == 0 && j < location->count; j++)
			r = add_frame(&frames, profile->locations[i], j, &location->ids[j]);
	}
	*ret = frames;
	return r;
}

size_t pprof_frames_of(const struct pprof_frames *frames, const Pc__Pprof__Sample *sample,
                       size_t ids[PC_CALL_DEPTH_MAX])
{
	const struct location_frames nowhere = { 1, (size_t[]){ frames->unknown } };
	size_t depth = 0;

	for (size_t i = 0; i < sample->n_locations; i++) {
		ptrdiff_t index = pprof_find_location(frames->profile, sample->locations[i]);
		const struct location_frames *location =
			index < 0 ? &nowhere : &frames->locations[index];

		if (index < 0 && sample->locations[i])
			return 0;
		for (size_t j = 0; j < location->count; j++) {
			if (depth == PC_CALL_DEPTH_MAX) {
				ids[depth - 1] = frames->cut_short;
				return depth;
			}
			ids[depth++] = location->ids[j];
		}
	}

	/* The mark of a cut is no place for a sample to fall in. */
	if (depth == 1 &&
	    function_is_cut_mark(stacks_frame(frames->stacks, ids[0])->function.name)) {
		ids[0] = frames->unknown;
		ids[depth++] = frames->cut_short;
	}
	if (!depth)
		ids[depth++] = frames->unknown;
	return depth;
}
