#include "libclient/results/document.h"

#include <string.h>
#include <sys/utsname.h>

#include "libclient/results/metrics.h"
#include "proto/text.h"

const char *pc_status_name(enum pc_status status)
{
	static const char *const names[] = { "exact", "estimated", "partial", "not-counted" };

	return names[status];
}

static json_t *optional_text(const char *text)
{
	return *text ? pc_json_text(text) : NULL;
}

json_t *pc_json_amount(int64_t count, double scale)
{
	return scale == 1 ? json_integer(count) : json_real((double)count * scale);
}

json_t *pc_json_value(const struct pc_value *value)
{
	return json_pack("{so so so so* ss sf so* so*}", "event", pc_json_text(value->event),
	                 "mode", pc_json_text(value->mode), "value",
	                 value->status == PC_NOT_COUNTED
	                         ? json_null()
	                         : pc_json_amount(value->count, value->scale),
	                 "unit", optional_text(value->unit), "status",
	                 pc_status_name(value->status), "coverage", value->coverage, "margin",
	                 value->margin > 0 ? json_real(value->margin * value->scale) : NULL,
	                 "reason", optional_text(value->reason));
}

static json_t *counts_to_json(Pcd__Count *const *counts, size_t n_counts)
{
	json_t *array = json_array();

	for (size_t i = 0; i < n_counts; i++) {
		struct pc_value value = pc_value_from_wire(counts[i]);

		json_array_append_new(array, pc_json_value(&value));
	}
	return array;
}

/* NULL when there are none. */
static json_t *shares_to_json(Pcd__Share *const *shares, size_t n_shares, const char *id_key)
{
	json_t *array = n_shares ? json_array() : NULL;

	for (size_t i = 0; i < n_shares; i++)
		json_array_append_new(
			array, json_pack("{si so}", id_key, shares[i]->id, "counts",
		                         counts_to_json(shares[i]->counts, shares[i]->n_counts)));
	return array;
}

json_t *pc_json_target(const Pcd__Target *target)
{
	json_auto_t *pids = json_array();

	for (size_t i = 0; i < target->n_pids; i++)
		json_array_append_new(pids, json_integer(target->pids[i]));

	switch (target->kind) {
	case PCD__TARGET__KIND__PROCESS:
		return json_pack("{ss sO}", "kind", "process", "pids", pids);
	case PCD__TARGET__KIND__THREAD:
		return json_pack("{ss sO*}", "kind", "thread", "tid", json_array_get(pids, 0));
	case PCD__TARGET__KIND__CGROUP:
		return json_pack("{ss so so*}", "kind", "cgroup", "cgroup",
		                 pc_json_text(target->cgroup), "job", optional_text(target->job));
	case PCD__TARGET__KIND__CPUS:
		return json_pack("{ss so}", "kind", "cpus", "cpus", pc_json_text(target->cpus));
	case PCD__TARGET__KIND__MACHINE:
		return json_pack("{ss so}", "kind", "machine", "cpus", pc_json_text(target->cpus));
	default:
		return json_pack("{ss}", "kind", "unknown");
	}
}

static void add_metrics(json_t *document, const Pcd__Session *session)
{
	json_auto_t *metrics = json_array();

	for (size_t i = 0; i < session->n_metrics; i++) {
		const Pcd__Metric *metric = session->metrics[i];
		json_t *formula = pc_metric_new(metric->name, metric->numerator,
		                                metric->denominator, metric->scale, metric->unit);

		pc_metric_set_rows(formula, metric->numerator_row, metric->denominator_row);
		json_array_append_new(metrics, formula);
	}
	pc_metrics_apply(document, metrics);

	const json_t *shares =
		json_object_get(document, json_object_get(document, "cpus") ? "cpus" : "threads");
	for (size_t i = 0; i < json_array_size(shares); i++)
		pc_metrics_apply(json_array_get(shares, i), metrics);
}

json_t *pc_document_new(const Pcd__Reading *reading)
{
	const Pcd__Session *session = reading->session;
	json_t *notes = json_array();
	struct utsname system = { 0 };

	uname(&system);
	for (size_t i = 0; i < session->n_notes; i++)
		json_array_append_new(notes, pc_json_text(session->notes[i]));

	json_t *document = json_pack(
		"{si so sI so* so sI sb so s[] s[] so* so* so}", "version", PC_DOCUMENT_VERSION,
		"host", pc_json_text(system.nodename), "session", (json_int_t)session->id, "name",
		optional_text(session->name), "target", pc_json_target(session->target),
		"elapsed_ns", (json_int_t)session->elapsed_ns, "ended", session->ended, "counts",
		counts_to_json(reading->counts, reading->n_counts), "metrics", "regions", "threads",
		shares_to_json(reading->threads, reading->n_threads, "tid"), "cpus",
		shares_to_json(reading->cpus, reading->n_cpus, "cpu"), "notes", notes);
	if (reading->n_counts)
		add_metrics(document, session);
	return document;
}
