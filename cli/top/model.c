#include "cli/top/model.h"

#include <math.h>

#include "cli/output/human.h"
#include "cli/top/names.h"
#include "libclient/requests/watches.h"
#include "libclient/results/metric.h"
#include "proto/error.h"

const char *const view_names[] = { "jobs", "cgroups", "cpus" };

static struct row *row_named(struct top_model *model, struct row **rows, const char *name)
{
	struct row *row;

	HASH_FIND_STR(*rows, name, row);
	if (!row && (row = calloc(1, sizeof(*row) + strlen(name) + 1))) {
		memcpy(row->name, name, strlen(name));
		for (size_t i = 0; i < TOP_EVENTS_MAX; i++) {
			row->cells[i].coverage = 1;
			for (size_t age = 0; age < TOP_HISTORY; age++)
				row->cells[i].rates[age] = NAN;
		}
		HASH_ADD_KEYPTR(hh, *rows, row->name, strlen(name), row);
	}
	if (row && !row->hh.tbl)
		free(PC_MOVE(row));
	model->lacks_memory |= !row;
	if (row)
		row->round = model->round;
	return row;
}

/* TOP_EVENTS_MAX if there is no room for it. */
static size_t column_of(struct top_model *model, const char *name, const char *unit, bool is_metric)
{
	size_t i = 0;

	while (i < model->n_events && (model->events[i].is_metric != is_metric ||
	                               strcasecmp(model->events[i].spelling, name) != 0))
		i++;
	if (i == model->n_events && i < TOP_EVENTS_MAX) {
		struct top_event *event = &model->events[model->n_events++];

		snprintf(event->spelling, sizeof(event->spelling), "%s", name);
		snprintf(event->unit, sizeof(event->unit), "%s", unit);
		event->is_metric = is_metric;
	}
	return i;
}

static void update_cell(struct cell *cell, const struct pc_count *count, uint64_t elapsed_ns,
                        uint64_t round)
{
	const struct pc_count_details *times = count->details;
	double value = count->value.kind ? pc_amount_to_double(count->value) : cell->value;
	uint64_t enabled_ns = times->enabled_ns - cell->enabled_ns;

	/* Totals begin again when a watch is replaced. */
	if (cell->round && cell->round == round - 1 && elapsed_ns > cell->elapsed_ns &&
	    value >= cell->value && times->enabled_ns >= cell->enabled_ns) {
		cell->coverage = enabled_ns ? (double)(times->running_ns - cell->running_ns) /
		                                      (double)enabled_ns
		                            : 1;
		cell->interval_ns = (double)(elapsed_ns - cell->elapsed_ns);
		if (count->value.kind)
			cell->rates[TOP_HISTORY - 1] =
				(value - cell->value) * 1e9 / cell->interval_ns;
	}
	cell->value = value;
	cell->enabled_ns = times->enabled_ns;
	cell->running_ns = times->running_ns;
	cell->elapsed_ns = elapsed_ns;
	cell->round = round;
}

static void add_cell(struct cell *sum, const struct cell *cell)
{
	double *rate = &sum->rates[TOP_HISTORY - 1], added = cell->rates[TOP_HISTORY - 1];

	sum->round = cell->round;
	sum->coverage = fmin(sum->coverage, cell->coverage);
	if (!isnan(added)) {
		*rate = isnan(*rate) ? added : *rate + added;
		sum->interval_ns = cell->interval_ns;
	}
}

/*
 * Where several watches follow one target, an event comes from the first that has it. sum is the
 * row of the job that this one is a part of, or NULL.
 */
static void update_row(struct top_model *model, struct row *row, struct row *sum,
                       struct pc_counts counts, uint64_t elapsed_ns)
{
	PC_FOR_EACH (count, counts) {
		size_t column = column_of(model, count->event->name, count->event->unit, false);

		if (column == TOP_EVENTS_MAX ||
		    (!count->value.kind && !count->details->enabled_ns) ||
		    row->cells[column].round == model->round)
			continue;
		update_cell(&row->cells[column], count, elapsed_ns, model->round);
		if (sum)
			add_cell(&sum->cells[column], &row->cells[column]);
	}
}

/* The layout has a column of its own for this one. */
static size_t column_of_metric(struct top_model *model, const struct pc_formula *formula)
{
	return strcmp(formula->name, "ipc") == 0 && *formula->numerator
	               ? TOP_EVENTS_MAX
	               : column_of(model, formula->name, formula->unit, true);
}

/* From what each event has added in the last interval. */
static void update_metrics(struct top_model *model, struct row *row,
                           const struct pc_watch_target *target)
{
	struct pc_count added[PC_EVENTS_MAX];
	struct pc_metric_inputs inputs = { .counts.items = added,
		                           .is_of_one_cpu = target->cpu >= 0 };

	for (size_t i = 0; i < target->counts.size && i < PC_EVENTS_MAX; i++) {
		const struct pc_event *event = target->counts.items[i].event;
		size_t column = column_of(model, event->name, event->unit, false);
		const struct cell *cell = column < TOP_EVENTS_MAX ? &row->cells[column] : NULL;

		added[inputs.counts.size++] = target->counts.items[i];
		added[i].value = PC_NO_AMOUNT;
		if (cell && !isnan(cell->rates[TOP_HISTORY - 1])) {
			added[i].value =
				pc_real(cell->rates[TOP_HISTORY - 1] * cell->interval_ns / 1e9);
			inputs.elapsed_ns = cell->interval_ns;
		}
	}
	PC_FOR_EACH (formula, target->watch->formulas) {
		struct pc_metric metric = pc_metric_of(*formula, &inputs);
		size_t column = column_of_metric(model, *formula);

		if (column < TOP_EVENTS_MAX && metric.value.kind)
			row->cells[column].rates[TOP_HISTORY - 1] =
				pc_amount_to_double(metric.value);
	}
}

static bool is_in_view(enum view view, const struct pc_watch_target *target)
{
	if (target->state == PC_WATCH_FINISHED)
		return false;
	return view == VIEW_JOBS ? target->is_whole_job : (view == VIEW_CPUS) == (target->cpu >= 0);
}

static void add_target(struct top_model *model, const struct pc_watch_target *target)
{
	struct phrase cpu = phrase("%d", target->cpu);
	const char *names[] = { target->job, target->cgroup, cpu.text };
	struct row *row = row_named(model, &model->rows, names[model->view]);
	struct row *part = model->view == VIEW_JOBS
	                           ? row_named(model, &model->job_cgroups, target->cgroup)
	                           : row;

	if (!row || !part)
		return;
	if (model->view == VIEW_CGROUPS && !row->title)
		row->title = names_title_of_cgroup(target->cgroup, target->in_delegated);
	if (target->has_owner)
		snprintf(row->user, sizeof(row->user), "%s", human_user(target->owner).text);
	row->is_refused |= target->state == PC_WATCH_REFUSED;
	/* The metrics' columns come first, since a narrow screen drops the last ones. */
	PC_FOR_EACH (formula, target->watch->formulas)
		column_of_metric(model, *formula);
	update_row(model, part, part == row ? NULL : row, target->counts, target->elapsed_ns);
	update_metrics(model, row, target);
}

static void add_page(const struct pc_watch_page *page, void *data)
{
	struct top_model *model = data;

	model->sees_all = page->sees_all;
	model->is_paused = page->pause.is_on;
	model->has_watch = false;
	PC_FOR_EACH (watch, page->watches)
		model->has_watch |= (model->view == VIEW_CPUS) == (*watch->cpus != '\0');

	PC_FOR_EACH (target, page->targets)
		if (is_in_view(model->view, target))
			add_target(model, target);
}

static int read_own_session(struct top_model *model)
{
	const struct pc_session_options machine = { .size = sizeof(machine),
		                                    .target = PC_TARGET_MACHINE };
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_result *result = NULL;

	int r = model->own ? 0 : pc_session_start(&machine, &model->own);
	if (r == 0)
		r = pc_request_result(&model->own->channel, pc_session_id(model->own),
		                      (struct pc_read){ .breakdown = PC_PER_CPU }, &arena, &result);
	if (r != 0) {
		pc_session_free(PC_MOVE(model->own));
		return r;
	}

	PC_FOR_EACH (cpu, result->shares) {
		struct row *row = row_named(model, &model->rows, phrase("%d", (*cpu)->id).text);

		if (row)
			update_row(model, row, NULL, (*cpu)->counts, (uint64_t)result->elapsed_ns);
	}
	return 0;
}

static void drop_rows_before(struct row **rows, uint64_t round)
{
	for (struct row *row = *rows, *next; row; row = next) {
		next = row->hh.next;
		if (row->round < round) {
			HASH_DEL(*rows, row);
			free(row->title);
			free(row->shown);
			free(row);
		}
	}
}

static void begin_round(struct row *rows, size_t n_events)
{
	for (struct row *row = rows; row; row = row->hh.next) {
		row->is_refused = false;
		for (struct cell *cell = row->cells; cell < row->cells + n_events; cell++) {
			memmove(cell->rates, cell->rates + 1, sizeof(cell->rates) - sizeof(double));
			cell->rates[TOP_HISTORY - 1] = NAN;
			cell->coverage = 1;
		}
	}
}

static int read_view(struct top_model *model)
{
	model->round++;
	model->lacks_memory = false;
	begin_round(model->rows, model->n_events);
	begin_round(model->job_cgroups, model->n_events);

	struct pc_watch_query query = { .visit = add_page, .data = model };
	int r = pc_request_watches(&model->channel, &query);
	if (r == 0 && model->view == VIEW_CPUS && model->sees_all && !model->has_watch)
		r = read_own_session(model);
	if (r == 0) {
		drop_rows_before(&model->rows, model->round);
		drop_rows_before(&model->job_cgroups, model->round);
	}
	return model->lacks_memory ? pc_fail_no_memory() : r;
}

int top_update(struct top_model *model)
{
	int r = 0;

	if (model->view != VIEW_ANY)
		return read_view(model);
	for (model->view = VIEW_JOBS; model->view < VIEW_ANY; model->view++)
		if ((r = read_view(model)) < 0 || model->rows)
			return r;
	model->view = VIEW_JOBS;
	return read_view(model);
}

void top_clear(struct top_model *model)
{
	drop_rows_before(&model->rows, UINT64_MAX);
	drop_rows_before(&model->job_cgroups, UINT64_MAX);
	pc_session_free(model->own);
	pc_channel_close(&model->channel);
	*model = (struct top_model){ .view = model->view };
}
