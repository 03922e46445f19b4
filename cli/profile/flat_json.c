#include "cli/output/output.h"
#include "cli/profile/views.h"

#define ORIGIN_FIELDS(origin)                                             \
	field_if(*(origin).host, field_text("host", (origin).host)),      \
		field_if(*(origin).job, field_text("job", (origin).job)), \
		field_if((origin).rank >= 0, field_integer("rank", (origin).rank))

static struct field describe_functions(struct pc_arena *arena, const struct overheads *overheads)
{
	struct field list = field_list("functions");

	PC_RESERVE(arena, list.fields, overheads->count);
	for (size_t i = 0; i < overheads->count; i++) {
		const struct overhead *row = &overheads->items[i];

		PC_APPEND(arena, list.fields,
		          RECORD_OF(arena, NULL, field_text("name", row->function->name),
		                    field_text("file", row->function->file),
		                    field_integer("self", (int64_t)row->self),
		                    field_integer("total", (int64_t)row->total),
		                    field_amount("self_share", pc_real(row->self_share)),
		                    field_amount("total_share", pc_real(row->total_share))));
	}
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
		                    field_integer("samples", (int64_t)overheads->samples),
		                    field_integer("total", (int64_t)overheads->weight),
		                    describe_functions(arena, overheads)));
	}
	return field_if(flat->per_thread, list);
}

int view_flat_json(const struct flat_profile *flat)
{
	const struct stacks *stacks = flat->stacks;
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct listing listing = { .arena = &arena };
	struct field notes = field_list("notes");
	struct profile_origin common = stacks_common_origin(stacks);

	for (size_t i = 0; i < stacks->notes.count; i++)
		PC_APPEND(&arena, notes.fields, field_text(NULL, stacks_note(stacks, i)));
	listing.root =
		RECORD_OF(&arena, NULL, ORIGIN_FIELDS(common), field_text("event", stacks->event),
	                  field_text("unit", stacks->is_clock ? "ns" : ""),
	                  field_integer("samples", (int64_t)stacks->samples),
	                  field_integer("total", (int64_t)stacks->weight),
	                  field_integer("lost", (int64_t)stacks->lost),
	                  field_integer("throttled", (int64_t)stacks->throttled), notes,
	                  describe_functions(&arena, &flat->all), describe_threads(&arena, flat));
	return output_listing(&format_json, &listing);
}
