#include "cli/event_plan.h"

#include <string.h>

#include "cli/output/perf_ratios.h"
#include "libclient/requests/sessions.h"
#include "libclient/results/count.h"
#include "libclient/results/metric.h"
#include "proto/error.h"
#include "proto/text.h"

#define PERF_DEFAULTS \
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"
#define CANNOT_COUNT "cannot count "

enum {
	NAMES_IN_LINE = 200, /* characters */
};

/* What each -d adds. */
static const char *const details[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-"
	 "misses"),
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

static const struct {
	const char *name, *mode;
} time_events[TIME_EVENTS] = {
	[TIME_DURATION] = { "duration_time", "user+kernel" },
	[TIME_USER] = { "user_time", "user" },
	[TIME_SYSTEM] = { "system_time", "kernel" },
};

/* For perf too, no modifier changes them. */
enum time_event time_event_named(const char *spelling)
{
	size_t length = strcspn(spelling, ":");

	for (enum time_event time = TIME_DURATION; time < TIME_EVENTS; time++)
		if (strlen(time_events[time].name) == length &&
		    strncasecmp(spelling, time_events[time].name, length) == 0)
			return time;
	return TIME_NONE;
}

bool event_plan_has(const struct event_plan *plan, enum time_event time)
{
	for (size_t i = 0; i < plan->items.size; i++)
		if (plan->events[i].time == time)
			return true;
	return false;
}

static bool is_about_an_event(int error)
{
	return error == -EOPNOTSUPP || error == -ENOENT || error == -EACCES;
}

/* Another CPU's name for an event is missing here. A slip of the finger is a mistake anywhere. */
static bool is_missing(const struct planned_event *event)
{
	return event->error && !strstr(event->message, "did you mean") &&
	       !strstr(event->message, "is a metric");
}

static void try_each(struct event_plan *plan)
{
	for (size_t i = 0; i < plan->items.size; i++) {
		struct pc_needs needs;

		if (plan->items.items[i].is_left_out)
			continue;
		int r = pc_request_check(plan->items.items[i].spelling, &needs);
		if (is_about_an_event(r))
			plan->events[i] = (struct planned_event){
				.error = r, .message = pc_arena_text(&plan->arena, pc_last_error())
			};
	}
}

/* perf's formats have a way to say that the machine lacks an event, and their parsers expect it. */
static void skip_missing(const struct options *options, size_t n_named, struct event_plan *plan)
{
	const char *list = event_list_join(&plan->arena, plan->items);
	struct pc_needs needs;

	if (pc_request_check(list, &needs) == 0)
		return;
	try_each(plan);
	for (size_t i = 0; i < plan->items.size; i++) {
		struct planned_event *event = &plan->events[i];

		if (is_missing(event) &&
		    (i >= n_named || options->skips_missing ||
		     (format_is_perfs(options->format) && event->error == -EOPNOTSUPP)))
			plan->items.items[i].is_left_out = true;
		else
			event->error = 0;
	}
}

static bool has_metrics(const struct options *options)
{
	return options->session.metrics && *options->session.metrics;
}

static void add_perfs_events(const struct options *options, struct event_plan *plan)
{
	if (!plan->items.size && !has_metrics(options) &&
	    (options->detail || format_is_perfs(options->format))) {
		event_list_split(&plan->arena,
		                 options->session.target <= PC_TARGET_THREAD
		                         ? "task-clock," PERF_DEFAULTS
		                         : "cpu-clock," PERF_DEFAULTS,
		                 &plan->items);
	}
	for (size_t i = 0; i < options->detail && i < PC_LENGTH(details); i++)
		event_list_split(&plan->arena, details[i], &plan->items);
}

int event_plan_make(const struct options *options, const struct format *format,
                    struct event_plan *plan)
{
	const char *named = options->session.events ? options->session.events : pc_default_events();

	plan->list = options->session.events;
	/* Programs that read CSV take each of its rows for an event. */
	plan->has_ratios = options->detail && format != &format_csv && !format_is_perfs(format);
	if (!event_list_split(&plan->arena, named, &plan->items) ||
	    plan->items.size > PC_EVENTS_MAX) {
		plan->items.size = 0;
		return 0;
	}

	size_t n_named = plan->items.size;
	add_perfs_events(options, plan);
	if (!plan->items.size || !(plan->events = pc_arena_alloc(
					   &plan->arena, plan->items.size * sizeof(*plan->events))))
		return pc_arena_check(&plan->arena);

	for (size_t i = 0; i < n_named; i++) {
		plan->events[i].time = time_event_named(plan->items.items[i].spelling);
		plan->items.items[i].is_left_out = plan->events[i].time;
	}
	if (plan->items.size > n_named || options->skips_missing || format_is_perfs(format))
		skip_missing(options, n_named, plan);

	bool is_changed = plan->items.size > n_named;
	PC_FOR_EACH (item, plan->items)
		is_changed |= item->is_left_out;
	if (is_changed) {
		plan->list = event_list_join(&plan->arena, plan->items);
		plan->has_stand_in = !*plan->list && !has_metrics(options);
		plan->list = plan->has_stand_in ? "task-clock" : plan->list;
	}
	return pc_arena_check(&plan->arena);
}

/* NULL if the message has another form than "cannot count NAME: why". */
static const char *cause_of(const struct planned_event *event)
{
	bool has_cause = strncmp(event->message, CANNOT_COUNT, strlen(CANNOT_COUNT)) == 0;

	return has_cause ? pc_message_cause(event->message) : NULL;
}

/* Names the event and the later ones that have the same cause, which it takes off the list. */
static const char *take_line(struct event_plan *plan, size_t first, bool *is_refused)
{
	const char *cause = cause_of(&plan->events[first]), *names = "";

	for (size_t i = first; cause && i < plan->items.size && strlen(names) < NAMES_IN_LINE;
	     i++) {
		const char *other = is_refused[i] ? cause_of(&plan->events[i]) : NULL;

		if (!other || strcmp(other, cause) != 0)
			continue;
		is_refused[i] = false;
		names = pc_arena_format(&plan->arena, "%s%s%s", names, *names ? ", " : "",
		                        pc_quote(plan->items.items[i].spelling).text);
	}
	return cause ? pc_arena_format(&plan->arena, CANNOT_COUNT "%s: %s", names, cause)
	             : plan->events[first].message;
}

/* A daemon that refuses this modifier lacks the others too, and name=, and short cache names. */
static const char *advice_to_upgrade(int error)
{
	struct pc_needs needs;

	return (error == -EINVAL || error == -ENOENT) &&
	                       pc_request_check("faults:H", &needs) == -EINVAL
	               ? "; upgrade pcd for more of perf's spellings"
	               : "";
}

int event_plan_explain(struct event_plan *plan, int error)
{
	const char *refusal = pc_arena_text(&plan->arena, pc_last_error()), *line = NULL;
	bool *is_refused = pc_arena_alloc(&plan->arena, plan->items.size + 1);
	bool is_cause = false, has_rest = false, can_skip = true;

	if (!is_refused || !plan->items.size)
		return error;
	if (is_about_an_event(error))
		try_each(plan);
	for (size_t i = 0; i < plan->items.size; i++) {
		const struct planned_event *event = &plan->events[i];

		is_refused[i] = event->error && !plan->items.items[i].is_left_out;
		is_cause |= is_refused[i] && event->message == refusal;
		has_rest |= !event->error;
		can_skip &= !is_refused[i] || is_missing(event);
	}

	/* Otherwise the target or a group is at fault, and that comes first. */
	for (size_t i = 0; is_cause && i < plan->items.size; i++) {
		if (!is_refused[i])
			continue;
		if (line)
			say("%s", line);
		line = take_line(plan, i, is_refused);
	}
	const char *upgrade = advice_to_upgrade(error);
	return pc_fail(error, "%s%s%s", line ? line : refusal,
	               line && has_rest && can_skip ? "; --skip-missing counts the rest" : "",
	               upgrade);
}

struct pc_texts event_plan_unsupported(struct event_plan *plan)
{
	struct pc_texts names = { 0 };

	for (size_t i = 0; i < plan->items.size; i++)
		if (plan->events[i].error && plan->events[i].error != -EACCES)
			PC_APPEND(&plan->arena, names,
			          event_list_label(&plan->arena, plan->items.items[i].spelling));
	return names;
}

static struct pc_count row_of(struct pc_arena *arena, const struct event_plan *plan, size_t index,
                              const struct pc_count times[TIME_EVENTS])
{
	const struct planned_event *event = &plan->events[index];
	const char *name = event_list_label(arena, plan->items.items[index].spelling);
	struct pc_count count = times[event->time];

	if (event->time) {
		uint64_t ns = (uint64_t)pc_amount_to_double(count.value);

		count.event = pc_event_intern(arena, name, time_events[event->time].mode, "ns");
		count.details = pc_details_keep(
			arena, (struct pc_count_details){ .enabled_ns = ns, .running_ns = ns });
		return count;
	}
	const char *reason = cause_of(event) ? cause_of(event) : event->message;
	return (struct pc_count){ .event = pc_event_intern(arena, name, "", ""),
		                  .accuracy = { PC_NOT_COUNTED, 0, pc_arena_text(arena, reason) },
		                  .details = &pc_no_details };
}

/* The daemon's rows are those of its list, and then those that metrics have added. */
static struct pc_counts with_all_rows(struct pc_arena *arena, const struct event_plan *plan,
                                      struct pc_counts counted,
                                      const struct pc_count times[TIME_EVENTS])
{
	struct pc_counts all = { 0 };
	size_t next = plan->has_stand_in;

	for (size_t i = 0; i < plan->items.size || next < counted.size; i++) {
		if (i < plan->items.size && plan->items.items[i].is_left_out)
			PC_APPEND(arena, all, row_of(arena, plan, i, times));
		else if (next < counted.size)
			PC_APPEND(arena, all, counted.items[next++]);
	}
	return all;
}

static void move_rows(struct pc_arena *arena, const struct event_plan *plan,
                      const struct pc_formula **place)
{
	struct pc_formula formula = **place;
	int32_t rows[PC_EVENTS_MAX];

	for (size_t i = 0; i < formula.n_rows; i++) {
		rows[i] = formula.rows[i];
		for (int32_t row = 0; row <= rows[i] && row < (int32_t)plan->items.size; row++)
			rows[i] += plan->items.items[row].is_left_out;
	}
	formula.rows = rows;

	const struct pc_formula *moved = pc_formula_intern(arena, formula);
	*place = moved ? moved : *place;
}

void event_plan_complete(const struct event_plan *plan, const struct pc_count times[TIME_EVENTS],
                         struct pc_result *result)
{
	struct pc_arena *arena = result->arena;
	const struct pc_count only_in_total = { .accuracy = { PC_NOT_COUNTED, 0,
		                                              "only the total has it" } };
	const struct pc_count of_share[TIME_EVENTS] = { [TIME_DURATION] = times[TIME_DURATION],
		                                        [TIME_USER] = only_in_total,
		                                        [TIME_SYSTEM] = only_in_total };
	bool has_more_rows = false;

	PC_FOR_EACH (item, plan->items)
		has_more_rows |= item->is_left_out;
	if (has_more_rows) {
		result->counts = with_all_rows(arena, plan, result->counts, times);
		PC_FOR_EACH (share, result->shares)
			(*share)->counts = with_all_rows(arena, plan, (*share)->counts, of_share);
		PC_FOR_EACH (formula, result->formulas)
			move_rows(arena, plan, formula);
	}
	if (plan->has_ratios)
		perf_ratios_add(result);
	if (has_more_rows || plan->has_ratios)
		pc_result_set_metrics(result);
}
