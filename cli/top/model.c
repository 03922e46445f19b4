#include "cli/top/model.h"

#include <math.h>

#include "cli/output/human.h"
#include "libclient/requests/watches.h"
#include "proto/error.h"

const char *const view_names[] = { "jobs", "cgroups", "cpus" };

static struct row *row_named(struct top_model *model, const char *name)
{
	struct row *row;

	HASH_FIND_STR(model->rows, name, row);
	if (!row && (row = calloc(1, sizeof(*row) + strlen(name) + 1))) {
		memcpy(row->name, name, strlen(name));
		for (size_t i = 0; i < TOP_EVENTS_MAX; i++)
			for (size_t age = 0; age < TOP_HISTORY; age++)
				row->cells[i].rates[age] = NAN;
		HASH_ADD_KEYPTR(hh, model->rows, row->name, strlen(name), row);
	}
	if (row && !row->hh.tbl)
		free(PC_MOVE(row));
	model->lacks_memory |= !row;
	if (row)
		row->round = model->round;
	return row;
}

/* BOARD_EVENTS_MAX if there is no room for it. */
static size_t column_of(struct top_model *model, const struct pc_count *count)
{
	size_t i = 0;

	while (i < model->n_events &&
	       strcasecmp(model->events[i].spelling, count->event->name) != 0)
		i++;
	if (i == model->n_events && i < TOP_EVENTS_MAX) {
		struct top_event *event = &model->events[model->n_events++];

		snprintf(event->spelling, sizeof(event->spelling), "%s", count->event->name);
		snprintf(event->unit, sizeof(event->unit), "%s", count->event->unit);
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
		if (count->value.kind)
			cell->rates[TOP_HISTORY - 1] = (value - cell->value) * 1e9 /
			                               (double)(elapsed_ns - cell->elapsed_ns);
	}
	cell->value = value;
	cell->enabled_ns = times->enabled_ns;
	cell->running_ns = times->running_ns;
	cell->elapsed_ns = elapsed_ns;
	cell->round = round;
}

/* Where several watches follow one target, an event comes from the first that has it. */
static void update_row(struct top_model *model, struct row *row, struct pc_counts counts,
                       uint64_t elapsed_ns)
{
	PC_FOR_EACH (count, counts) {
		size_t column = column_of(model, count);

		if (column < TOP_EVENTS_MAX && (count->value.kind || count->details->enabled_ns) &&
		    row->cells[column].round != model->round)
			update_cell(&row->cells[column], count, elapsed_ns, model->round);
	}
}

static bool is_in_view(enum view view, const struct pc_watch_target *target)
{
	if (target->state == PC_WATCH_FINISHED)
		return false;
	return view == VIEW_JOBS ? target->is_whole_job : (view == VIEW_CPUS) == (target->cpu >= 0);
}

static void add_page(const struct pc_watch_page *page, void *data)
{
	struct top_model *model = data;

	model->sees_all = page->sees_all;
	model->has_watch = false;
	PC_FOR_EACH (watch, page->watches)
		model->has_watch |= (model->view == VIEW_CPUS) == (*watch->cpus != '\0');

	PC_FOR_EACH (target, page->targets) {
		struct phrase cpu = phrase("%d", target->cpu);
		const char *names[] = { target->job, target->cgroup, cpu.text };
		struct row *row = is_in_view(model->view, target)
		                          ? row_named(model, names[model->view])
		                          : NULL;

		if (!row)
			continue;
		if (target->has_owner)
			snprintf(row->user, sizeof(row->user), "%s",
			         human_user(target->owner).text);
		row->is_refused = target->state == PC_WATCH_REFUSED;
		update_row(model, row, target->counts, target->elapsed_ns);
	}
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
		struct row *row = row_named(model, phrase("%d", (*cpu)->id).text);

		if (row)
			update_row(model, row, (*cpu)->counts, (uint64_t)result->elapsed_ns);
	}
	return 0;
}

static void drop_rows_before(struct top_model *model, uint64_t round)
{
	for (struct row *row = model->rows, *next; row; row = next) {
		next = row->hh.next;
		if (row->round < round) {
			HASH_DEL(model->rows, row);
			free(row);
		}
	}
}

static void age_rates(struct top_model *model)
{
	for (struct row *row = model->rows; row; row = row->hh.next) {
		for (struct cell *cell = row->cells; cell < row->cells + model->n_events; cell++) {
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
	age_rates(model);

	struct pc_watch_query query = { .visit = add_page, .data = model };
	int r = pc_request_watches(&model->channel, &query);
	if (r == 0 && model->view == VIEW_CPUS && model->sees_all && !model->has_watch)
		r = read_own_session(model);
	if (r == 0)
		drop_rows_before(model, model->round);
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
	drop_rows_before(model, UINT64_MAX);
	pc_session_free(model->own);
	pc_channel_close(&model->channel);
	*model = (struct top_model){ .view = model->view };
}
