#include "cli/output/output.h"
#include "cli/profile/views.h"

#define ORIGIN_FIELDS(origin)                                             \
	field_if(*(origin).host, field_text("host", (origin).host)),      \
		field_if(*(origin).job, field_text("job", (origin).job)), \
		field_if((origin).rank >= 0, field_integer("rank", (origin).rank))

static struct field integer_if_known(const char *key, bool is_known, uint64_t number)
{
	return field_amount(key, is_known ? pc_whole((int64_t)number) : PC_NO_AMOUNT);
}

static struct field describe_row(struct pc_arena *arena, const struct overhead *row,
                                 enum grouping grouping)
{
	const struct frame *place = &row->place;
	bool is_line = grouping == BY_LINE;

	return RECORD_OF(
		arena, NULL, field_text("name", place->function.name),
		field_text("file", place->function.file), field_integer("self", (int64_t)row->self),
		field_integer("total", (int64_t)row->total),
		field_amount("self_share", pc_real(row->self_share)),
		field_amount("total_share", pc_real(row->total_share)),
		field_if(grouping != BY_LIBRARY, field_boolean("inlined", place->is_inlined)),
		field_if(is_line, field_text("source", place->source)),
		field_if(is_line, integer_if_known("line", place->line, (uint64_t)place->line)),
		field_if(is_line, field_text("text", row->source.text)),
		field_if(is_line,
	                 field_text("source_status", source_status_name(row->source.status))));
}

static struct field describe_rows(struct pc_arena *arena, const struct overheads *overheads,
                                  enum grouping grouping)
{
	static const char *const keys[] = {
		[BY_FUNCTION] = "functions", [BY_LINE] = "lines", [BY_LIBRARY] = "libraries"
	};
	struct field list = field_list(keys[grouping]);

	PC_RESERVE(arena, list.fields, overheads->count);
	for (size_t i = 0; i < overheads->count; i++)
		PC_APPEND(arena, list.fields, describe_row(arena, &overheads->items[i], grouping));
	return list;
}

static struct field describe_threads(struct pc_arena *arena, const struct flat_profile *flat)
{
	struct field list = field_list("threads");

	for (size_t i = 0; i < flat->n_threads; i++) {
		const struct sampled_thread *thread = stacks_thread(flat->stacks, i);
		const struct overheads *overheads = &flat->threads[i];
		struct profile_origin origin = stacks_thread_origin(thread);

		PC_APPEND(arena, list.fields,
		          RECORD_OF(arena, NULL, field_text("name", thread->name),
		                    field_amount("pid", view_thread_id(thread->pid)),
		                    field_amount("tid", view_thread_id(thread->tid)),
		                    ORIGIN_FIELDS(origin),
		                    integer_if_known("samples", !flat->stacks->lacks_sample_count,
		                                     overheads->samples),
		                    field_integer("total", (int64_t)overheads->weight),
		                    describe_rows(arena, overheads, flat->grouping)));
	}
	return field_if(flat->per_thread, list);
}

int view_flat_json(const struct flat_profile *flat)
{
	const struct stacks *stacks = flat->stacks;
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct listing listing = { .arena = &arena };
	struct field notes = field_list("notes"), types = field_list("sample_types");
	struct profile_origin common = stacks_common_origin(stacks);

	for (size_t i = 0; i < stacks->notes.count; i++)
		PC_APPEND(&arena, notes.fields, field_text(NULL, stacks_note(stacks, i)));
	for (size_t i = 0; i < stacks->sample_types.count; i++)
		PC_APPEND(&arena, types.fields, field_text(NULL, stacks_sample_type(stacks, i)));
	listing.root = RECORD_OF(
		&arena, NULL, ORIGIN_FIELDS(common), field_text("event", stacks->event),
		field_text("unit", stacks->unit), types,
		integer_if_known("samples", !stacks->lacks_sample_count, stacks->samples),
		field_integer("total", (int64_t)stacks->weight),
		integer_if_known("lost", !stacks->is_of_other_tool, stacks->lost),
		integer_if_known("throttled", !stacks->is_of_other_tool, stacks->throttled),
		integer_if_known("cut_short", !stacks->lacks_sample_count, stacks->cut), notes,
		describe_rows(&arena, &flat->all, flat->grouping), describe_threads(&arena, flat));
	return output_listing(&format_json, &listing);
}
