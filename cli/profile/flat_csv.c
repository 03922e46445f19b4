#include "cli/output/csv.h"
#include "cli/profile/views.h"

enum {
	COLUMNS_OF_LINES = 4,
};

static void print_rows(const struct overheads *overheads, const struct sampled_thread *thread,
                       bool has_lines)
{
	struct profile_origin origin = stacks_thread_origin(thread);

	for (size_t i = 0; i < overheads->count; i++) {
		const struct overhead *row = &overheads->items[i];
		const struct field cells[] = {
			field_text(NULL, thread->name),
			field_amount(NULL, view_thread_id(thread->pid)),
			field_amount(NULL, view_thread_id(thread->tid)),
			field_text(NULL, row->place.function.name),
			field_text(NULL, row->place.function.file),
			field_integer(NULL, (int64_t)row->self),
			field_integer(NULL, (int64_t)row->total),
			field_amount(NULL, pc_real(row->self_share)),
			field_amount(NULL, pc_real(row->total_share)),
			field_text(NULL, origin.host),
			field_text(NULL, origin.job),
			field_if(origin.rank >= 0, field_integer(NULL, origin.rank)),
			field_boolean(NULL, row->place.is_inlined),
			field_text(NULL, row->place.source),
			field_if(row->place.line, field_integer(NULL, row->place.line)),
			field_text(NULL, row->source.text),
			field_text(NULL, source_status_name(row->source.status)),
		};

		csv_row(stdout, cells, PC_LENGTH(cells) - (has_lines ? 0 : COLUMNS_OF_LINES));
	}
}

int view_flat_csv(const struct flat_profile *flat)
{
	const struct profile_origin common = stacks_common_origin(flat->stacks);
	const struct sampled_thread all_threads = { "", NO_THREAD_ID, NO_THREAD_ID, &common };
	bool has_lines = flat->grouping == BY_LINE;

	printf("thread,pid,tid,name,file,self,total,self_share,total_share,host,job,rank,inlined%"
	       "s\n",
	       has_lines ? ",source,line,text,source_status" : "");
	print_rows(&flat->all, &all_threads, has_lines);
	for (size_t i = 0; i < flat->n_threads; i++)
		print_rows(&flat->threads[i], stacks_thread(flat->stacks, i), has_lines);
	return 0;
}
