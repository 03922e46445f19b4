#include "cli/output/csv.h"
#include "cli/profile/views.h"
#include "proto/error.h"

static const char columns[] = "thread,pid,tid,name,file,self,total,self_share,total_share";

static json_t *id_cell(int64_t id)
{
	return id == NO_THREAD_ID ? json_null() : json_integer(id);
}

static int print_rows(const struct overheads *overheads, const struct sampled_thread *thread)
{
	for (size_t i = 0; i < overheads->count; i++) {
		const struct overhead *row = &overheads->items[i];
		json_auto_t *cells =
			json_pack("{ss so so ss ss sI sI sf sf}", "thread", thread->name, "pid",
		                  id_cell(thread->pid), "tid", id_cell(thread->tid), "name",
		                  row->function->name, "file", row->function->file, "self",
		                  (json_int_t)row->self, "total", (json_int_t)row->total,
		                  "self_share", row->self_share, "total_share", row->total_share);

		if (!cells)
			return pc_fail_no_memory();
		csv_row(stdout, columns, cells);
	}
	return 0;
}

int view_flat_csv(const struct flat_profile *flat)
{
	static const struct sampled_thread all_threads = { "", NO_THREAD_ID, NO_THREAD_ID };

	csv_header(stdout, columns);
	int r = print_rows(&flat->all, &all_threads);
	for (size_t i = 0; r == 0 && i < flat->n_threads; i++)
		r = print_rows(&flat->threads[i], stacks_thread(flat->stacks, i));
	return r;
}
