/* Each function that makes a value gives NULL if memory runs out, and json_pack() passes that on.
 */
#include <jansson.h>

#include "cli/output/output.h"
#include "cli/profile/views.h"
#include "libclient/results/document.h"
#include "proto/error.h"

/* Takes both, and gives the array back. */
static json_t *append(json_t *array, json_t *item)
{
	if (json_array_append_new(array, item) == 0)
		return array;
	json_decref(array);
	return NULL;
}

static json_t *functions_json(const struct overheads *overheads)
{
	json_t *rows = json_array();

	for (size_t i = 0; rows && i < overheads->count; i++) {
		const struct overhead *row = &overheads->items[i];

		rows = append(rows,
		              json_pack("{ss ss sI sI sf sf}", "name", row->function->name, "file",
		                        row->function->file, "self", (json_int_t)row->self, "total",
		                        (json_int_t)row->total, "self_share", row->self_share,
		                        "total_share", row->total_share));
	}
	return rows;
}

static json_t *id_json(int64_t id)
{
	return id == NO_THREAD_ID ? json_null() : json_integer(id);
}

static json_t *threads_json(const struct flat_profile *flat)
{
	json_t *threads = json_array();

	for (size_t i = 0; threads && i < flat->n_threads; i++) {
		const struct sampled_thread *thread = stacks_thread(flat->stacks, i);
		const struct overheads *overheads = &flat->threads[i];

		threads = append(threads,
		                 json_pack("{ss so so sI sI so}", "name", thread->name, "pid",
		                           id_json(thread->pid), "tid", id_json(thread->tid),
		                           "samples", (json_int_t)overheads->samples, "total",
		                           (json_int_t)overheads->weight, "functions",
		                           functions_json(overheads)));
	}
	return threads;
}

static json_t *notes_json(const struct stacks *stacks)
{
	json_t *notes = json_array();

	for (size_t i = 0; notes && i < stacks->notes.count; i++)
		notes = append(notes, json_string(stacks_note(stacks, i)));
	return notes;
}

int view_flat_json(const struct flat_profile *flat)
{
	const struct stacks *stacks = flat->stacks;
	json_auto_t *document =
		json_pack("{si ss ss sI sI sI sI so so}", "version", PC_DOCUMENT_VERSION, "event",
	                  stacks->event, "unit", stacks->is_clock ? "ns" : "", "samples",
	                  (json_int_t)stacks->samples, "total", (json_int_t)stacks->weight, "lost",
	                  (json_int_t)stacks->lost, "throttled", (json_int_t)stacks->throttled,
	                  "notes", notes_json(stacks), "functions", functions_json(&flat->all));

	if (!document ||
	    (flat->per_thread && json_object_set_new(document, "threads", threads_json(flat)) < 0))
		return pc_fail_no_memory();
	output_json(&(struct output){ .stream = stdout }, document);
	return 0;
}
