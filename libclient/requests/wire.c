#include "libclient/requests/wire.h"

#include <sys/param.h>

#include "libclient/results/count.h"
#include "libclient/results/metric.h"
#include "proto/bounds.h"

struct pc_value pc_value_from_wire(struct pc_arena *arena, const Pcd__Count *count)
{
	static const char *const modes[] = { "", "user", "kernel", "user+kernel" };
	bool status_is_known = (unsigned)count->status <= PC_NOT_COUNTED;

	return (struct pc_value){
		.event = pc_arena_text(arena, count->event),
		.mode = modes[count->modes & PC_MODE_BOTH],
		.status = status_is_known ? (enum pc_status)count->status : PC_NOT_COUNTED,
		.count = (int64_t)(count->value & INT64_MAX),
		.coverage = count->coverage,
		.reason = pc_arena_text(arena, count->reason),
		.unit = pc_arena_text(arena, count->unit),
		.scale = count->scale,
		.margin = count->margin,
		.sockets = pc_arena_text(arena, count->sockets),
	};
}

struct pc_counts pc_counts_from_wire(struct pc_arena *arena, Pcd__Count *const *counts, size_t size)
{
	struct pc_counts decoded = { 0 };

	PC_RESERVE(arena, decoded, size);
	for (size_t i = 0; i < size; i++) {
		struct pc_value value = pc_value_from_wire(arena, counts[i]);
		struct pc_count count = pc_count_from_value(arena, &value);
		struct pc_count_details details = pc_details_of_value(&value);

		details.enabled_ns = counts[i]->enabled_ns;
		details.running_ns = counts[i]->running_ns;
		count.details = pc_details_keep(arena, details);
		PC_APPEND(arena, decoded, count);
	}
	return decoded;
}

struct pc_event_rows pc_event_rows_from_wire(struct pc_arena *arena, Pcd__Count *const *counts,
                                             size_t size)
{
	struct pc_event_rows rows = { 0 };

	PC_RESERVE(arena, rows, size);
	for (size_t i = 0; i < size; i++)
		PC_APPEND(arena, rows,
		          (struct pc_event_row){ pc_value_from_wire(arena, counts[i]),
		                                 counts[i]->term_of, counts[i]->is_clock });
	return rows;
}

struct pc_target_info pc_target_from_wire(struct pc_arena *arena, const Pcd__Target *target)
{
	struct pc_target_info info = { .cgroup = "", .job = "", .cpus = "" };

	if (!target || (unsigned)target->kind > PC_TARGET_MACHINE)
		return info;
	info.kind = (enum pc_target)target->kind;
	info.is_known = true;
	if (info.kind <= PC_TARGET_THREAD) {
		for (size_t i = 0; i < target->n_pids; i++)
			PC_APPEND(arena, info.pids, target->pids[i]);
	} else if (info.kind == PC_TARGET_CGROUP) {
		info.cgroup = pc_arena_text(arena, target->cgroup);
		info.job = pc_arena_text(arena, target->job);
	} else {
		info.cpus = pc_arena_text(arena, target->cpus);
	}
	return info;
}

struct pc_texts pc_notes_from_wire(struct pc_arena *arena, const Pcd__Session *session)
{
	struct pc_texts notes = { 0 };

	for (size_t i = 0; i < session->n_notes; i++)
		PC_APPEND(arena, notes, pc_arena_text(arena, session->notes[i]));
	return notes;
}

struct pc_formulas pc_formulas_from_wire(struct pc_arena *arena, Pcd__Metric *const *metrics,
                                         size_t size)
{
	struct pc_formulas formulas = { 0 };

	for (size_t i = 0; i < size; i++) {
		const Pcd__Metric *metric = metrics[i];
		int32_t rows[PC_EVENTS_MAX] = { (int32_t)(metric->numerator_row - 1),
			                        (int32_t)(metric->denominator_row - 1) };
		struct pc_formula formula = {
			.name = metric->name,
			.unit = metric->unit,
			.parent = metric->parent,
			.text = metric->formula,
			.numerator = metric->numerator,
			.denominator = metric->denominator,
			.scale = metric->scale,
			.n_rows = *metric->formula ? 0 : 2,
			.rows = rows,
		};

		for (; formula.n_rows < MIN(metric->n_rows, PC_EVENTS_MAX); formula.n_rows++)
			rows[formula.n_rows] = (int32_t)(metric->rows[formula.n_rows] - 1);
		pc_formulas_add(arena, &formulas, pc_formula_intern(arena, formula));
	}
	return formulas;
}
