#include "cli/top/layout.h"

#include <math.h>
#include <sys/param.h>
#include <wchar.h>

#include "cli/output/table.h"
#include "cli/top/names.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	NAME_WIDTH_MIN = 20,
	NOW = TOP_HISTORY - 1,
};

/* n_events if the model has no such event. */
static size_t find_event(const struct top_model *model, const char *key)
{
	size_t i = 0;

	while (i < model->n_events && strcmp(event_key(model->events[i].spelling).text, key) != 0)
		i++;
	return i;
}

/* The columns after the events. IPC is there only if its events are. */
struct extras {
	size_t instructions, cycles, ipc_column, coverage_column;
};

static struct extras extras_of(const struct top_model *model)
{
	struct extras extras = { find_event(model, "instructions"), find_event(model, "cycles"),
		                 SIZE_MAX, 1 + model->n_events };

	if (MAX(extras.instructions, extras.cycles) < model->n_events)
		extras.ipc_column = extras.coverage_column++;
	return extras;
}

size_t layout_count_columns(const struct top_model *model)
{
	return extras_of(model).coverage_column + 1;
}

static bool is_clock(const struct top_event *event)
{
	return strcmp(event->unit, "ns") == 0 && !event->is_metric;
}

static struct phrase title_of(const struct top_model *model, size_t column)
{
	static const char *const names[] = { "JOB", "CGROUP", "CPU" };

	if (column == 0)
		return phrase("%s", names[model->view]);
	if (column > model->n_events)
		return phrase(column == extras_of(model).ipc_column ? "IPC" : "COVERAGE");

	const struct top_event *event = &model->events[column - 1];
	return is_clock(event) ? phrase("%s", event->spelling)
	                       : phrase("%s%s%s%s", event->spelling, *event->unit ? " " : "",
	                                event->unit, event->is_metric ? "" : "/s");
}

int layout_find_column(const struct top_model *model, const char *name, size_t *ret)
{
	struct phrase known = phrase("name");

	for (size_t i = 0; i < layout_count_columns(model); i++) {
		struct phrase title = title_of(model, i);
		const char *plain =
			i && i <= model->n_events ? model->events[i - 1].spelling : title.text;

		if (strcasecmp(name, title.text) == 0 ||
		    strcasecmp(name, i ? plain : "name") == 0) {
			*ret = i;
			return 0;
		}
		if (i)
			known = phrase("%s, %s", known.text, plain);
	}
	return pc_fail(-EINVAL, "there is no column '%s'; sort by one of %s", pc_quote(name).text,
	               known.text);
}

/* qsort has no room for these. */
static const struct top_model *shown;
static struct extras shown_extras;
static struct order shown_order;
static size_t n_shown_events;

static double number_of(const struct row *row, size_t column, size_t moment)
{
	double coverage = NAN;

	if (column <= shown->n_events)
		return row->cells[column - 1].rates[moment];
	if (column == shown_extras.ipc_column)
		return row->cells[shown_extras.instructions].rates[moment] /
		       row->cells[shown_extras.cycles].rates[moment];

	for (const struct cell *cell = row->cells; cell < row->cells + shown->n_events; cell++)
		if (!isnan(cell->rates[NOW]) || (cell->round && cell->coverage < 1))
			coverage = fmin(coverage, cell->coverage);
	return coverage;
}

/* Rows with no number come last either way. */
static int by_order(const struct row *a, const struct row *b)
{
	int sign = shown_order.reversed ? -1 : 1;

	if (shown_order.column == 0)
		return sign * strverscmp(a->shown, b->shown);

	double left = number_of(a, shown_order.column, NOW),
	       right = number_of(b, shown_order.column, NOW);
	if (!isfinite(left) != !isfinite(right))
		return isfinite(left) ? -1 : 1;
	if (isfinite(left) && left != right)
		return left > right ? -sign : sign;
	return strverscmp(a->shown, b->shown);
}

static struct phrase cell_of(const struct row *row, size_t column)
{
	double number = number_of(row, column, NOW);
	size_t thousands = 0;

	if (column == shown_extras.coverage_column && row->is_refused)
		return phrase("refused");
	if (!isfinite(number))
		return phrase("-");
	if (column == shown_extras.coverage_column)
		return phrase("%.0f%%", floor(100 * number + 1e-6));
	if (column == shown_extras.ipc_column ||
	    (shown->events[column - 1].is_metric && number < 999.5))
		return phrase("%.2f", number);
	if (is_clock(&shown->events[column - 1]))
		return phrase("%.1f%%", number / 1e7);

	for (; number >= 999.5 && thousands < 5; thousands++)
		number /= 1000;
	return thousands ? phrase("%.*f%c", number < 9.995 ? 2 : number < 99.95, number,
	                          " kMGTP"[thousands])
	                 : phrase("%.0f", number);
}

/* Of the column that is sorted by, or else the first event, from 0 to the row's own peak. */
static struct phrase history_of(const struct row *row)
{
	static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	size_t column = shown_order.column;
	struct phrase graph = { "" };
	char *end = graph.text;
	double peak = 0;

	if (column == 0 || column == shown_extras.coverage_column)
		column = 1;
	for (size_t i = 0; i < TOP_HISTORY; i++)
		if (isfinite(number_of(row, column, i)))
			peak = MAX(peak, number_of(row, column, i));
	for (size_t i = 0; i < TOP_HISTORY; i++) {
		double number = number_of(row, column, i);

		end = stpcpy(end,
		             !isfinite(number) ? " " : bars[peak ? lround(7 * number / peak) : 0]);
	}
	return graph;
}

static bool is_shown(size_t column)
{
	return column <= n_shown_events || column > shown->n_events || column == shown_order.column;
}

static void add_row(table_t *table, const struct row *row)
{
	struct phrase texts[TOP_EVENTS_MAX + 3];
	const char *cells[PC_LENGTH(texts) + 3] = { row->shown, row->user };
	size_t n_columns = shown_extras.coverage_column + 1;

	for (size_t i = 1; i <= n_columns; i++) {
		texts[i - 1] = i < n_columns ? cell_of(row, i) : history_of(row);
		cells[1 + i] = is_shown(i) ? texts[i - 1].text : "";
	}
	table_add(table, cells);
}

static char *render(const struct top_model *model)
{
	AUTO_TABLE *table = table_new(NULL);
	const char *arrow = shown_order.reversed == (shown_order.column != 0) ? "▲" : "▼";
	char *text = NULL;
	size_t size;

	for (size_t i = 0; i <= shown_extras.coverage_column; i++) {
		table_add_column(table,
		                 phrase("%s%s", title_of(model, i).text,
		                        i == shown_order.column ? arrow : "")
		                         .text,
		                 i > 0);
		if (i == 0)
			table_add_column(table, "USER", false);
	}
	table_add_column(table, "HISTORY", false);
	for (const struct row *row = model->rows; row; row = row->hh.next)
		add_row(table, row);

	FILE *stream = open_memstream(&text, &size);
	if (!stream)
		return NULL;
	table_print(table, stream);
	fclose(stream);
	return text;
}

/* By its first row, where the history reaches furthest. */
static size_t width_of(const char *text)
{
	const char *title = strstr(text, "HISTORY");
	PC_AUTO(free) char *before = strndup(text, title ? (size_t)(title - text) : 0);

	return before ? mbstowcs(NULL, before, 0) + TOP_HISTORY : 0;
}

char *layout_render(struct top_model *model, struct order order, size_t width)
{
	size_t longest = 0;

	shown = model;
	n_shown_events = model->n_events;
	shown_extras = extras_of(model);
	shown_order =
		(struct order){ MIN(order.column, shown_extras.coverage_column), order.reversed };
	if (!names_shorten(model->rows, SIZE_MAX))
		return NULL;
	HASH_SORT(model->rows, by_order);

	PC_AUTO(free) char *text = render(model);
	if (!text || !width || width_of(text) <= width)
		return PC_MOVE(text);

	size_t excess = width_of(text) - width;
	for (const struct row *row = model->rows; row; row = row->hh.next)
		longest = MAX(longest, strlen(row->shown));
	if (!names_shorten(model->rows, MAX(NAME_WIDTH_MIN, longest - MIN(excess, longest))))
		return NULL;
	/* Names are cut first, and then the last events go. */
	for (;; n_shown_events--) {
		free(text);
		text = render(model);
		if (!text || width_of(text) <= width || n_shown_events <= 1)
			return PC_MOVE(text);
	}
}

static struct phrase count_of_rows(const struct top_model *model)
{
	static const char *const nouns[] = { "job", "cgroup", "CPU" };
	const char *noun = nouns[model->view];
	unsigned count = HASH_COUNT(model->rows);

	if (count)
		return phrase("%u %s%s%s", count, noun, pc_plural(count),
		              model->sees_all ? "" : " of yours");
	if (model->view == VIEW_CPUS && !model->sees_all)
		return phrase("CPUs are for root and monitors");
	if (!model->has_watch)
		return phrase("no watch follows %ss; the administrator can add one to pcd.conf",
		              noun);
	return model->sees_all ? phrase("no %s is being counted; see 'pcctl watches'", noun)
	                       : phrase("no %s of yours is watched, or 'own_cgroups' is off", noun);
}

struct phrase layout_caption(const struct top_model *model)
{
	return phrase("%s%s", count_of_rows(model).text,
	              model->is_paused ? "; root has paused hardware events" : "");
}
