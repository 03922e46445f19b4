#include "cli/top/model.h"

#include <math.h>

#include "cli/output/human.h"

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
	if (row)
		row->round = model->round;
	return row;
}

/* BOARD_EVENTS_MAX if there is no room for it. */
static size_t column_of(struct top_model *model, const Pcd__Count *count)
{
	size_t i = 0;

	while (i < model->n_events && strcasecmp(model->events[i].spelling, count->event) != 0)
		i++;
	if (i == model->n_events && i < TOP_EVENTS_MAX) {
		struct top_event *event = &model->events[model->n_events++];

		snprintf(event->spelling, sizeof(event->spelling), "%s", count->event);
		snprintf(event->unit, sizeof(event->unit), "%s", count->unit);
	}
	return i;
}

static void update_cell(struct cell *cell, const Pcd__Count *count, uint64_t elapsed_ns,
                        uint64_t round)
{
	uint64_t enabled_ns = count->enabled_ns - cell->enabled_ns;

	/* Totals begin again when a watch is replaced. */
	if (cell->round && cell->round == round - 1 && elapsed_ns > cell->elapsed_ns &&
	    count->value >= cell->value && count->enabled_ns >= cell->enabled_ns) {
		cell->coverage = enabled_ns ? (double)(count->running_ns - cell->running_ns) /
		                                      (double)enabled_ns
		                            : 1;
		if (count->status < PCD__COUNT__STATUS__NOT_COUNTED)
			cell->rates[TOP_HISTORY - 1] = (double)(count->value - cell->value) *
			                               count->scale * 1e9 /
			                               (double)(elapsed_ns - cell->elapsed_ns);
	}
	cell->value = count->value;
	cell->enabled_ns = count->enabled_ns;
	cell->running_ns = count->running_ns;
	cell->elapsed_ns = elapsed_ns;
	cell->round = round;
}

/* Where several watches follow one subject, an event comes from the first that has it. */
static void update_row(struct top_model *model, struct row *row, Pcd__Count *const *counts,
                       size_t n_counts, uint64_t elapsed_ns)
{
	for (size_t i = 0; i < n_counts; i++) {
		size_t column = column_of(model, counts[i]);

		if (column < TOP_EVENTS_MAX &&
		    (counts[i]->status < PCD__COUNT__STATUS__NOT_COUNTED ||
		     counts[i]->enabled_ns) &&
		    row->cells[column].round != model->round)
			update_cell(&row->cells[column], counts[i], elapsed_ns, model->round);
	}
}

static bool is_in_view(enum view view, const Pcd__Subject *subject)
{
	if (subject->state == PCD__SUBJECT__STATE__FINISHED)
		return false;
	return view == VIEW_JOBS ? subject->is_whole_job
	                         : (view == VIEW_CPUS) == (subject->cpu >= 0);
}

static void add_page(const Pcd__WatchPage *page, void *data)
{
	struct top_model *model = data;

	model->sees_all = page->sees_all;
	model->has_watch = false;
	for (size_t i = 0; i < page->n_watches; i++)
		model->has_watch |= (model->view == VIEW_CPUS) == (*page->watches[i]->cpus != '\0');

	for (size_t i = 0; i < page->n_subjects; i++) {
		const Pcd__Subject *subject = page->subjects[i];
		struct phrase cpu = phrase("%d", subject->cpu);
		const char *names[] = { subject->job, subject->cgroup, cpu.text };
		struct row *row = is_in_view(model->view, subject)
		                          ? row_named(model, names[model->view])
		                          : NULL;

		if (!row)
			continue;
		if (subject->has_owner)
			snprintf(row->user, sizeof(row->user), "%s",
			         human_user(subject->owner).text);
		row->is_refused = subject->state == PCD__SUBJECT__STATE__REFUSED;
		update_row(model, row, subject->counts, subject->n_counts, subject->elapsed_ns);
	}
}

static int read_own_session(struct top_model *model)
{
	const struct pc_session_options machine = { .size = sizeof(machine),
		                                    .target = PC_TARGET_MACHINE };
	Pcd__ReadRequest read = pc_read_then(PCD__READ_REQUEST__THEN__CONTINUE);
	PC_AUTO(pc_reading_free) struct pc_reading *reading = NULL;

	read.breakdown = PCD__READ_REQUEST__BREAKDOWN__PER_CPU;
	int r = model->own ? 0 : pc_session_start(&machine, &model->own);
	if (r == 0)
		r = pc_session_request(model->own, read, &reading);
	if (r != 0) {
		pc_session_free(PC_MOVE(model->own));
		return r;
	}

	for (size_t i = 0; i < reading->reply->reading->n_cpus; i++) {
		const Pcd__Share *cpu = reading->reply->reading->cpus[i];
		struct row *row = row_named(model, phrase("%d", cpu->id).text);

		if (row)
			update_row(model, row, cpu->counts, cpu->n_counts, reading->elapsed_ns);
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
	age_rates(model);

	int r = watched_visit(&model->channel, PCD__WATCH_REQUEST__SCOPE__EVERYTHING, "", add_page,
	                      model);
	if (r == 0 && model->view == VIEW_CPUS && model->sees_all && !model->has_watch)
		r = read_own_session(model);
	if (r == 0)
		drop_rows_before(model, model->round);
	return r;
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
