#include "cli/top/board.h"

#include <math.h>

#include "cli/output/human.h"

const char *const view_names[] = { "jobs", "cgroups", "cpus" };

static struct row *row_named(struct board *board, const char *name)
{
	struct row *row;

	HASH_FIND_STR(board->rows, name, row);
	if (!row && (row = calloc(1, sizeof(*row) + strlen(name) + 1))) {
		memcpy(row->name, name, strlen(name));
		for (size_t i = 0; i < BOARD_EVENTS_MAX; i++)
			for (size_t age = 0; age < BOARD_HISTORY; age++)
				row->cells[i].rates[age] = NAN;
		HASH_ADD_KEYPTR(hh, board->rows, row->name, strlen(name), row);
	}
	if (row)
		row->round = board->round;
	return row;
}

/* BOARD_EVENTS_MAX if there is no room for it. */
static size_t column_of(struct board *board, const Pcd__Count *count)
{
	size_t i = 0;

	while (i < board->n_events && strcasecmp(board->events[i].spelling, count->event) != 0)
		i++;
	if (i == board->n_events && i < BOARD_EVENTS_MAX) {
		struct board_event *event = &board->events[board->n_events++];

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
			cell->rates[BOARD_HISTORY - 1] = (double)(count->value - cell->value) *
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
static void update_row(struct board *board, struct row *row, Pcd__Count *const *counts,
                       size_t n_counts, uint64_t elapsed_ns)
{
	for (size_t i = 0; i < n_counts; i++) {
		size_t column = column_of(board, counts[i]);

		if (column < BOARD_EVENTS_MAX &&
		    (counts[i]->status < PCD__COUNT__STATUS__NOT_COUNTED ||
		     counts[i]->enabled_ns) &&
		    row->cells[column].round != board->round)
			update_cell(&row->cells[column], counts[i], elapsed_ns, board->round);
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
	struct board *board = data;

	board->sees_all = page->sees_all;
	board->has_watch = false;
	for (size_t i = 0; i < page->n_watches; i++)
		board->has_watch |= (board->view == VIEW_CPUS) == (*page->watches[i]->cpus != '\0');

	for (size_t i = 0; i < page->n_subjects; i++) {
		const Pcd__Subject *subject = page->subjects[i];
		struct phrase cpu = phrase("%d", subject->cpu);
		const char *names[] = { subject->job, subject->cgroup, cpu.text };
		struct row *row = is_in_view(board->view, subject)
		                          ? row_named(board, names[board->view])
		                          : NULL;

		if (!row)
			continue;
		if (subject->has_owner)
			snprintf(row->user, sizeof(row->user), "%s",
			         human_user(subject->owner).text);
		row->is_refused = subject->state == PCD__SUBJECT__STATE__REFUSED;
		update_row(board, row, subject->counts, subject->n_counts, subject->elapsed_ns);
	}
}

static int read_own_session(struct board *board)
{
	const struct pc_session_options machine = { .size = sizeof(machine),
		                                    .target = PC_TARGET_MACHINE };
	Pcd__ReadRequest read = pc_read_then(PCD__READ_REQUEST__THEN__CONTINUE);
	PC_AUTO(pc_reading_free) struct pc_reading *reading = NULL;

	read.breakdown = PCD__READ_REQUEST__BREAKDOWN__PER_CPU;
	int r = board->own ? 0 : pc_session_start(&machine, &board->own);
	if (r == 0)
		r = pc_session_request(board->own, read, &reading);
	if (r != 0) {
		pc_session_free(PC_MOVE(board->own));
		return r;
	}

	for (size_t i = 0; i < reading->reply->reading->n_cpus; i++) {
		const Pcd__Share *cpu = reading->reply->reading->cpus[i];
		struct row *row = row_named(board, phrase("%d", cpu->id).text);

		if (row)
			update_row(board, row, cpu->counts, cpu->n_counts, reading->elapsed_ns);
	}
	return 0;
}

static void drop_rows_before(struct board *board, uint64_t round)
{
	for (struct row *row = board->rows, *next; row; row = next) {
		next = row->hh.next;
		if (row->round < round) {
			HASH_DEL(board->rows, row);
			free(row);
		}
	}
}

static void age_rates(struct board *board)
{
	for (struct row *row = board->rows; row; row = row->hh.next) {
		for (struct cell *cell = row->cells; cell < row->cells + board->n_events; cell++) {
			memmove(cell->rates, cell->rates + 1, sizeof(cell->rates) - sizeof(double));
			cell->rates[BOARD_HISTORY - 1] = NAN;
			cell->coverage = 1;
		}
	}
}

static int read_view(struct board *board)
{
	board->round++;
	age_rates(board);

	int r = watched_visit(&board->channel, PCD__WATCH_REQUEST__SCOPE__EVERYTHING, "", add_page,
	                      board);
	if (r == 0 && board->view == VIEW_CPUS && board->sees_all && !board->has_watch)
		r = read_own_session(board);
	if (r == 0)
		drop_rows_before(board, board->round);
	return r;
}

int board_update(struct board *board)
{
	int r = 0;

	if (board->view != VIEW_ANY)
		return read_view(board);
	for (board->view = VIEW_JOBS; board->view < VIEW_ANY; board->view++)
		if ((r = read_view(board)) < 0 || board->rows)
			return r;
	board->view = VIEW_JOBS;
	return read_view(board);
}

void board_clear(struct board *board)
{
	drop_rows_before(board, UINT64_MAX);
	pc_session_free(board->own);
	pc_channel_close(&board->channel);
	*board = (struct board){ .view = board->view };
}
