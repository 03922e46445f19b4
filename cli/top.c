#include "cli/output/characters.h"
#include "cli/read_session.h"
#include "cli/top/screen.h"
#include "cli/verbs.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	DEFAULT_INTERVAL_MS = 1000,
};

static int run_batch(struct top_model *model, struct order order, uint64_t interval_ms,
                     uint64_t rounds)
{
	struct ticker ticker = ticker_start(interval_ms);

	for (uint64_t done = 0; (!rounds || done < rounds) && fflush(stdout) == 0; done++) {
		struct timespec pause = ticker_until_next(&ticker);
		char clock[16] = "";
		struct tm local;

		nanosleep(&pause, NULL);
		if (top_update(model) < 0) {
			say("%s", pc_last_error());
			continue;
		}
		PC_AUTO(free) char *text = layout_render(model, order, 0);
		time_t now = time(NULL);

		strftime(clock, sizeof(clock), "%T", localtime_r(&now, &local));
		printf("%s%s  %s\n%s", done ? "\n" : "", clock, layout_caption(model).text,
		       text ? text : "");
	}
	return 0;
}

/* "cpu" will do for "cpus". */
static enum view view_named(const char *name)
{
	enum view view = 0;

	while (view < VIEW_ANY && (strlen(name) + 1 < strlen(view_names[view]) ||
	                           strncasecmp(name, view_names[view], strlen(name)) != 0))
		view++;
	return view;
}

int verb_top(const struct options *options)
{
	const char *name = options->operands[0];
	PC_AUTO(top_clear) struct top_model model = { .view = name ? view_named(name) : VIEW_ANY };
	bool is_batch = options->batch || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO);
	struct order order = { .column = 1 };

	characters_load_locale();
	if (name && model.view == VIEW_ANY)
		return usage_error("'pcctl top' shows jobs, cgroups or cpus, not '%s'",
		                   pc_quote(name).text);
	int r = top_update(&model);
	if (r < 0)
		return r;
	if (options->sort && layout_find_column(&model, options->sort, &order.column) < 0 &&
	    model.rows)
		return usage_error("%s", pc_last_error());
	return (is_batch ? run_batch : screen_run)(
		&model, order, options->interval_ms ? options->interval_ms : DEFAULT_INTERVAL_MS,
		options->iterations);
}
