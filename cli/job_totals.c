#include "cli/job_totals.h"

#include <sys/utsname.h>

#include "cli/output/human.h"
#include "cli/watched.h"
#include "libclient/results/combine.h"
#include "libclient/results/document.h"
#include "libclient/results/fields.h"
#include "proto/error.h"

/* Where several watches follow the job, an event comes from the first that counted it. */
static void add_subject(json_t *document, const Pcd__Watch *watch, const Pcd__Subject *subject)
{
	json_t *counts = json_object_get(document, "counts");
	json_auto_t *about =
		json_pack("{s{ss ss ss} so* sI sI sb}", "target", "kind", "cgroup", "cgroup",
	                  subject->cgroup, "job", subject->job, "user",
	                  subject->has_owner ? pc_json_text(human_user(subject->owner).text) : NULL,
	                  "elapsed_ns", (json_int_t)subject->elapsed_ns, "missed_ns",
	                  (json_int_t)subject->missed_ns, "ended",
	                  subject->state == PCD__SUBJECT__STATE__FINISHED);

	json_object_update_missing(document, about);
	json_array_append_new(json_object_get(document, "watches"), json_string(watch->name));
	if (*watch->lack)
		json_array_append_new(json_object_get(document, "notes"), json_string(watch->lack));

	for (size_t i = 0; i < subject->n_counts; i++) {
		struct pc_value value = pc_value_from_wire(subject->counts[i]);
		json_auto_t *count = pc_json_value(&value);
		json_t *known = pc_counts_find(counts, count, i);

		if (!known) {
			json_array_append(counts, count);
		} else if (pc_count_status(known) == PC_NOT_COUNTED) {
			json_object_clear(known);
			json_object_update(known, count);
		}
	}
}

static void add_page(const Pcd__WatchPage *page, void *document)
{
	json_object_set_new(document, "job", json_string(page->job));
	for (size_t i = 0; i < page->n_subjects; i++)
		if (page->subjects[i]->is_whole_job)
			add_subject(document, page->watches[page->subjects[i]->watch],
			            page->subjects[i]);
}

int job_totals_fetch(struct pc_channel *channel, const char *id, json_t **ret)
{
	struct utsname system = { 0 };

	uname(&system);
	json_auto_t *document = json_pack(
		"{si so s[] s[] s[] s[] s[]}", "version", PC_DOCUMENT_VERSION, "host",
		pc_json_text(system.nodename), "watches", "counts", "metrics", "regions", "notes");

	int r = watched_visit(channel, PCD__WATCH_REQUEST__SCOPE__ONE_JOB, id, add_page, document);
	if (r < 0)
		return r;
	if (!json_object_get(document, "target"))
		return pc_fail(-ESRCH,
		               "no watch has totals of job %s: it never ran here, has expired, or "
		               "is not watched; see 'pcctl watches'",
		               text_field(document, "job"));

	if (integer_field(document, "missed_ns"))
		json_array_append_new(
			json_object_get(document, "notes"),
			json_sprintf("not counted: %s of CPU time before the watch reached the job",
		                     human_duration(number_field(document, "missed_ns")).text));
	*ret = PC_MOVE(document);
	return 0;
}
