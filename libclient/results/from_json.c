#include "libclient/results/from_json.h"

#include <string.h>

#include "libclient/regions/shm_format.h"
#include "libclient/results/count.h"
#include "libclient/results/from_json_fields.h"
#include "libclient/results/job_usage.h"
#include "libclient/results/metric.h"
#include "proto/bounds.h"
#include "proto/error.h"
#include "proto/text.h"

static struct pc_texts texts_in(struct reader *reader, const json_t *object, const char *key)
{
	struct pc_texts texts = { 0 };

	FOR_EACH_ITEM (text, json_object_get(object, key))
		if (json_is_string(text))
			PC_APPEND(reader->arena, texts,
			          pc_arena_text(reader->arena, json_string_value(text)));
	return texts;
}

/* Plain counts and clocks are whole. An amount in another unit is whole only by chance. */
static struct pc_amount measure_in(const json_t *object, const char *key, const char *unit)
{
	struct pc_amount amount = amount_in(object, key);

	return amount.kind && *unit && strcmp(unit, "ns") != 0
	               ? pc_real(pc_amount_to_double(amount))
	               : amount;
}

static struct pc_spread spread_in(const json_t *object, const char *key, const char *unit)
{
	const json_t *spread = json_object_get(object, key);

	return (struct pc_spread){ measure_in(spread, "min", unit),
		                   measure_in(spread, "median", unit),
		                   measure_in(spread, "max", unit) };
}

static struct pc_accuracy read_accuracy(struct reader *reader, const json_t *object)
{
	const char *name = raw_text_in(object, "status");
	enum pc_status status = PC_EXACT;

	while (status < PC_NOT_COUNTED && strcmp(pc_status_name(status), name) != 0)
		status++;
	require(reader, strcmp(pc_status_name(status), name) == 0, "a value has an unknown status");
	return (struct pc_accuracy){ status, real_in(object, "coverage"),
		                     text_in(reader, object, "reason") };
}

/* Lists of counts repeat their events, and comparing is much faster than interning. */
static const struct pc_event *read_event(struct reader *reader, const json_t *count, size_t row)
{
	const char *name = json_string_value(json_object_get(count, "event"));
	const char *mode = raw_text_in(count, "mode"), *unit = raw_text_in(count, "unit");
	const struct pc_event *last =
		row < reader->last_counts.size ? reader->last_counts.items[row].event : NULL;

	require(reader, name, "a count lacks its event");
	if (name && last && strcmp(last->name, name) == 0 && strcmp(last->mode, mode) == 0 &&
	    strcmp(last->unit, unit) == 0)
		return last;
	return pc_event_intern(reader->arena, name ? name : "", mode, unit);
}

static struct pc_count read_count(struct reader *reader, const json_t *object, size_t row)
{
	const struct pc_event *event = read_event(reader, object, row);
	struct pc_count_details details = { .margin = real_in(object, "margin"),
		                            .stddev = measure_in(object, "stddev", event->unit),
		                            .spread = spread_in(object, "spread", event->unit) };
	if (*raw_text_in(object, "sockets"))
		details.sockets = text_in(reader, object, "sockets");
	bool has_details = details.margin > 0 || details.stddev.kind || details.spread.min.kind ||
	                   details.sockets;

	struct pc_count count = {
		.event = event,
		.value = measure_in(object, "value", event->unit),
		.min = measure_in(object, "min", event->unit),
		.max = measure_in(object, "max", event->unit),
		.accuracy = read_accuracy(reader, object),
		.details = has_details ? pc_details_keep(reader->arena, details) : &pc_no_details,
	};
	require(reader,
	        count.accuracy.status == PC_NOT_COUNTED
	                ? json_is_null(json_object_get(object, "value"))
	                : count.value.kind != PC_AMOUNT_NONE,
	        "a count's value does not fit its status");
	return count;
}

static struct pc_counts counts_in(struct reader *reader, const json_t *object)
{
	const json_t *list = list_in(reader, object, "counts");
	struct pc_counts counts = { 0 };

	PC_RESERVE(reader->arena, counts, json_array_size(list));
	FOR_EACH_ITEM (count, list)
		PC_APPEND(reader->arena, counts, read_count(reader, count, counts.size));
	reader->last_counts = counts;
	return counts;
}

static const struct pc_formula *read_formula(const struct reader *reader, const json_t *object)
{
	int32_t rows[PC_EVENTS_MAX];
	struct pc_formula formula = {
		.name = raw_text_in(object, "name"),
		.unit = raw_text_in(object, "unit"),
		.parent = raw_text_in(object, "parent"),
		.text = raw_text_in(object, "formula"),
		.numerator = raw_text_in(object, "numerator"),
		.denominator = raw_text_in(object, "denominator"),
		.scale = real_in(object, "scale"),
		.rows = rows,
	};

	FOR_EACH_ITEM (row, json_object_get(object, "rows"))
		if (formula.n_rows < PC_EVENTS_MAX)
			rows[formula.n_rows++] = (int32_t)natural_of(row, INT32_MAX, PC_UNKNOWN);
	return pc_formula_intern(reader->arena, formula);
}

static struct pc_formulas formulas_in(const struct reader *reader, const json_t *object,
                                      const char *key)
{
	struct pc_formulas formulas = { 0 };

	FOR_EACH_ITEM (formula, json_object_get(object, key))
		pc_formulas_add(reader->arena, &formulas, read_formula(reader, formula));
	return formulas;
}

/* A ratio has its formula with it. Any other metric has it in the document's list. */
static const struct pc_formula *formula_of(const struct reader *reader, const json_t *metric)
{
	if (!*raw_text_in(metric, "numerator"))
		PC_FOR_EACH (known, reader->formulas)
			if (strcmp((*known)->name, raw_text_in(metric, "name")) == 0)
				return *known;
	return read_formula(reader, metric);
}

static struct pc_amount real_if_any(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return json_is_number(value) ? pc_real(json_number_value(value)) : PC_NO_AMOUNT;
}

static struct pc_spread spread_of_reals(const json_t *spread)
{
	return (struct pc_spread){ real_if_any(spread, "min"), real_if_any(spread, "median"),
		                   real_if_any(spread, "max") };
}

static struct pc_metrics metrics_in(struct reader *reader, const json_t *object)
{
	const json_t *list = list_in(reader, object, "metrics");
	struct pc_metrics metrics = { 0 };

	PC_RESERVE(reader->arena, metrics, json_array_size(list));
	FOR_EACH_ITEM (item, list) {
		struct pc_metric metric = {
			.formula = formula_of(reader, item),
			.value = real_if_any(item, "value"),
			.stddev = real_if_any(item, "stddev"),
			.spread = spread_of_reals(json_object_get(item, "spread")),
			.accuracy = read_accuracy(reader, item),
			.margin = real_in(item, "margin"),
			.sockets = text_in(reader, item, "sockets"),
		};

		if (metric.formula)
			PC_APPEND(reader->arena, metrics, metric);
	}
	return metrics;
}

static void note_formulas(const struct reader *reader, struct pc_metrics metrics)
{
	PC_FOR_EACH (metric, metrics)
		pc_formulas_add(reader->arena, &reader->result->formulas, metric->formula);
}

static struct pc_calls read_calls(struct reader *reader, const json_t *object)
{
	struct pc_calls calls = {
		.finished = natural_of(json_object_get(object, "calls"), INT64_MAX, PC_UNKNOWN),
		.open = natural_in(object, "open"),
		.abandoned = natural_in(object, "abandoned"),
		.wall_ns = amount_in(object, "wall_ns"),
		.wall_min_ns = amount_in(object, "wall_min_ns"),
		.wall_max_ns = amount_in(object, "wall_max_ns"),
		.longest_ns = amount_in(object, "longest_ns"),
		.open_ns = natural_in(object, "open_ns"),
	};

	if (!calls.longest_ns.kind)
		calls.longest_ns = calls.wall_ns;
	require(reader, calls.finished != PC_UNKNOWN, "a region's calls are not a whole number");
	return calls;
}

static struct pc_balance balance_in(const json_t *object)
{
	const json_t *balance = json_object_get(object, "balance");
	const json_t *slowest = json_object_get(balance, "slowest");

	return (struct pc_balance){ .threads = natural_in(balance, "threads"),
		                    .work_ns = natural_in(balance, "work_ns"),
		                    .most_work_ns = natural_in(slowest, "work_ns"),
		                    .slowest_pid = index_in(slowest, "pid"),
		                    .slowest_tid = index_in(slowest, "tid"),
		                    .slowest_rank = index_in(slowest, "rank") };
}

/* NULL without memory. */
static struct pc_share *read_share(struct reader *reader, const json_t *object, const char *id_key,
                                   bool of_region)
{
	struct pc_share *share = PC_NEW(reader->arena, struct pc_share);

	if (!share)
		return NULL;
	share->id = index_in(object, id_key);
	share->pid = (int32_t)natural_of(json_object_get(object, "pid"), INT32_MAX, 0);
	if (*raw_text_in(object, "name"))
		share->name = text_in(reader, object, "name");
	share->launch = pc_launch_intern(reader->arena, raw_text_in(object, "job"),
	                                 index_in(object, "rank"));
	share->balance = balance_in(object);
	if (of_region)
		share->calls = read_calls(reader, object);
	share->counts = counts_in(reader, object);
	share->metrics = metrics_in(reader, object);
	return share;
}

static struct pc_shares shares_in(struct reader *reader, const json_t *object, const char *key,
                                  const char *id_key, bool of_region)
{
	const json_t *list = list_in(reader, object, key);
	struct pc_shares shares = { 0 };

	PC_RESERVE(reader->arena, shares, json_array_size(list));
	FOR_EACH_ITEM (item, list) {
		struct pc_share *share = read_share(reader, item, id_key, of_region);

		if (!share)
			break;
		PC_APPEND(reader->arena, shares, share);
	}
	return shares;
}

static struct pc_shares read_region_shares(struct reader *reader, const json_t *region)
{
	if (!pc_result_is_merge(reader->result))
		return shares_in(reader, region, "threads", "tid", true);

	struct pc_shares ranks = shares_in(reader, region, "ranks", "report", true);
	PC_FOR_EACH (rank, ranks)
		require(reader, (uint32_t)(*rank)->id < reader->result->reports.size,
		        "a rank is from none of its reports");
	return ranks;
}

static const struct pc_path *read_path(struct reader *reader, const json_t *region)
{
	const json_t *names = json_object_get(region, "path");
	bool is_phase = json_is_true(json_object_get(region, "phase"));
	const struct pc_path *path = NULL;

	require(reader, json_array_size(names) && json_array_size(names) <= PC_REGION_DEPTH_MAX,
	        "a region has no valid path");
	FOR_EACH_ITEM (name, names) {
		require(reader, json_is_string(name), "a region's name is not text");
		if (!reader->damage)
			path = pc_path_child(reader->arena, path, json_string_value(name),
			                     is_phase);
	}
	return path;
}

static void read_regions(struct reader *reader, const json_t *document)
{
	const json_t *list = list_in(reader, document, "regions");

	reader->formulas = reader->result->region_formulas;
	PC_RESERVE(reader->arena, reader->result->regions, json_array_size(list));
	FOR_EACH_ITEM (item, list) {
		struct pc_region region = { .path = read_path(reader, item) };

		region.calls = read_calls(reader, item);
		region.wall_spread_ns = spread_in(item, "wall_spread_ns", "ns");
		region.wall_stddev_ns = amount_in(item, "wall_stddev_ns");
		region.longest_stddev_ns = amount_in(item, "longest_stddev_ns");
		region.balance = balance_in(item);
		region.counts = counts_in(reader, item);
		region.metrics = metrics_in(reader, item);
		region.shares = read_region_shares(reader, item);
		if (!reader->formulas.size)
			note_formulas(reader, region.metrics);
		PC_APPEND(reader->arena, reader->result->regions, region);
	}
}

static void read_target(struct reader *reader, const json_t *object, struct pc_target_info *target)
{
	for (enum pc_target kind = PC_TARGET_PROCESS; kind <= PC_TARGET_MACHINE; kind++) {
		struct pc_target_info known = { .kind = kind, .is_known = true };

		if (strcmp(pc_target_kind_name(&known), raw_text_in(object, "kind")) == 0)
			*target = known;
	}
	FOR_EACH_ITEM (pid, json_object_get(object, "pids"))
		PC_APPEND(reader->arena, target->pids, (int32_t)natural_of(pid, INT32_MAX, 0));
	if (json_object_get(object, "tid"))
		PC_APPEND(reader->arena, target->pids, index_in(object, "tid"));
	target->cgroup = text_in(reader, object, "cgroup");
	target->job = text_in(reader, object, "job");
	target->cpus = text_in(reader, object, "cpus");
}

static struct pc_counts read_usage(struct reader *reader, const json_t *object)
{
	struct pc_counts usage = pc_usage_new(reader->arena, "");

	PC_FOR_EACH (figure, usage) {
		const json_t *saved = json_object_get(object, figure->event->name);
		/* Bytes are whole, as plain counts are. */
		const char *unit = strcmp(figure->event->unit, "B") == 0 ? "" : figure->event->unit;
		struct pc_count_details details = { .spread = spread_in(saved, "spread", unit) };

		if (!saved)
			continue;
		figure->value = measure_in(saved, "value", unit);
		figure->accuracy = read_accuracy(reader, saved);
		figure->details = pc_details_keep(reader->arena, details);
		require(reader, (figure->accuracy.status == PC_NOT_COUNTED) == !figure->value.kind,
		        "a job's usage does not fit its status");
	}
	return usage;
}

static void read_job(struct reader *reader, const json_t *object, struct pc_result *result)
{
	const json_t *usage = json_object_get(object, "usage");

	result->watches = texts_in(reader, object, "watches");
	result->user = text_in(reader, object, "user");
	result->missed_ns = natural_in(object, "missed_ns");
	if (!json_object_get(json_object_get(usage, "cpu_efficiency"), "status"))
		return;
	result->uid = natural_of(json_object_get(object, "uid"), UINT32_MAX, PC_UNKNOWN);
	result->ended_ms = natural_in(object, "ended_ms");
	result->job_nodes = natural_in(object, "job_nodes");
	result->job_restarts =
		natural_of(json_object_get(object, "job_restarts"), INT32_MAX, PC_UNKNOWN);
	result->usage = read_usage(reader, usage);
}

/* The keys that a document and an entry of "reports" both have. */
static void read_summary(struct reader *reader, const json_t *object, struct pc_result *result)
{
	struct pc_arena *arena = reader->arena;
	const char *why;
	json_t *count;

	result->host = text_in(reader, object, "host");
	result->program = text_in(reader, object, "program");
	result->job = text_in(reader, object, "job");
	result->rank = index_in(object, "rank");
	result->session = (uint64_t)natural_in(object, "session");
	result->name = text_in(reader, object, "name");
	result->command = texts_in(reader, object, "command");
	result->is_command_a_timer = json_is_true(json_object_get(object, "command_is_timer"));
	result->ran_in_turn = json_is_true(json_object_get(object, "ran_in_turn"));
	result->label = text_in(reader, object, "label");
	result->exit_status = index_in(object, "exit_status");
	result->signal = (int32_t)natural_of(json_object_get(object, "signal"), INT32_MAX, 0);
	result->dumped_core = json_is_true(json_object_get(object, "dumped_core"));
	read_target(reader, json_object_get(object, "target"), &result->target);
	result->started_ms = natural_in(object, "started_ms");
	result->elapsed_ns = natural_in(object, "elapsed_ns");
	result->elapsed_stddev_ns = amount_in(object, "elapsed_stddev_ns");
	result->counts = counts_in(reader, object);
	reader->formulas = result->formulas = formulas_in(reader, object, "formulas");
	result->metrics = metrics_in(reader, object);
	result->region_formulas = formulas_in(reader, object, "region_formulas");
	result->notes = texts_in(reader, object, "notes");
	read_job(reader, object, result);
	pc_analysis_from_json(reader, object, result);

	FOR_EACH_ITEM (end, json_object_get(object, "unmatched_ends"))
		PC_APPEND(arena, result->unmatched_ends,
		          (struct pc_named_count){ text_in(reader, end, "name"),
		                                   natural_in(end, "calls") });
	json_object_foreach (json_object_get(object, "dropped"), why, count)
		PC_APPEND(arena, result->dropped,
		          (struct pc_named_count){ pc_arena_text(arena, why),
		                                   natural_of(count, INT64_MAX, 0) });
}

static void read_reports(struct reader *reader, const json_t *document)
{
	FOR_EACH_ITEM (item, list_in(reader, document, "reports")) {
		struct pc_result *report = pc_result_new(reader->arena);

		if (!report)
			break;
		read_summary(reader, item, report);
		report->file = text_in(reader, item, "file");
		report->is_only_named = !json_object_get(item, "counts");
		report->is_lost = json_is_true(json_object_get(item, "lost"));
		if (json_is_object(json_object_get(item, "busiest_thread")))
			report->busiest_thread = read_share(
				reader, json_object_get(item, "busiest_thread"), "tid", false);
		PC_APPEND(reader->arena, reader->result->reports, report);
	}
}

/* The first release had none of these keys, so a user may have given them another meaning. */
static bool is_users_own(const struct pc_result *result, const char *key)
{
	return (strcmp(key, "label") == 0 && !*result->label) ||
	       (strcmp(key, "signal") == 0 && !result->signal) ||
	       (strcmp(key, "timeline") == 0 && !result->timeline.ends_ns.size) ||
	       (strstr(" usage uid ended_ms job_nodes job_restarts ", phrase(" %s ", key).text) &&
	        !result->usage.size) ||
	       (strcmp(key, "analysis") == 0 && !result->analysis);
}

/* A user's own keys, and those of a later release, are written again as they came. */
static void keep_other_keys(const struct reader *reader, json_t *document)
{
	static const char known[] =
		" version host session name program job rank command target started_ms elapsed_ns "
		"reports ended exit_status runs time_ns watches user missed_ns counts metrics "
		"formulas region_formulas threads label signal elapsed_stddev_ns elapsed_spread_ns "
		"ran_in_turn timeline analysis command_is_timer signal_name dumped_core "
		"slowest_rank usage uid ended_ms job_nodes job_restarts "
		"slowest_thread busiest_thread "
		"cpus regions unmatched_ends dropped notes ";
	struct pc_arena *arena = reader->arena;
	const char *key;
	json_t *value;

	json_object_foreach (document, key, value) {
		if (!strchr(key, ' ') && strstr(known, phrase(" %.100s ", key).text) &&
		    !is_users_own(reader->result, key))
			continue;

		PC_AUTO(free)
		char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_COMPACT);
		arena->has_failed |= !text;
		PC_APPEND(arena, reader->result->other_keys, pc_arena_text(arena, key));
		PC_APPEND(arena, reader->result->other_keys,
		          pc_arena_text(arena, text ? text : ""));
	}
}

static void read_document(struct reader *reader, json_t *document)
{
	struct pc_result *result = reader->result;
	bool has_cpus = json_object_get(document, "cpus");

	read_summary(reader, document, result);
	read_reports(reader, document);
	result->has_ended = json_is_true(json_object_get(document, "ended"));
	result->elapsed_spread_ns = spread_in(document, "elapsed_spread_ns", "ns");
	result->runs = natural_in(document, "runs");
	result->time_ns = natural_in(document, "time_ns");

	reader->formulas = result->formulas;
	note_formulas(reader, result->metrics);
	result->shares = shares_in(reader, document, has_cpus ? "cpus" : "threads",
	                           has_cpus ? "cpu" : "tid", false);
	if (result->shares.size)
		result->breakdown = has_cpus ? PC_PER_CPU : PC_PER_THREAD;
	read_regions(reader, document);
	keep_other_keys(reader, document);
}

static int check_version(const char *path, const json_t *document)
{
	long long version = natural_in(document, "version");

	if (version > PC_DOCUMENT_VERSION)
		return pc_fail(
			-EOPNOTSUPP,
			"%s has format version %lld, and this pcctl reads up to %d; upgrade pcctl",
			pc_quote(path).text, version, PC_DOCUMENT_VERSION);
	if (version < 1 || !json_object_get(document, "counts"))
		return pc_fail(-EINVAL,
		               "%s is not a report; give a program's report, or the output of "
		               "'pcctl stat --json'",
		               pc_quote(path).text);
	return 0;
}

static int read_next(struct pc_arena *arena, struct pc_json_file *file, struct pc_results *results)
{
	struct reader reader = { .arena = arena, .result = pc_result_new(arena) };
	PC_AUTO(pc_arena_clear) struct pc_arena scratch = { 0 };
	json_t *document = NULL;

	int r = reader.result ? pc_json_next(file, &scratch, &document) : pc_fail_no_memory();
	if (r == 0)
		r = check_version(file->path, document);
	if (r != 0)
		return r;

	reader.result->file = pc_arena_text(arena, file->path);
	reader.result->is_among_others = results->size || *file->rest;
	read_document(&reader, document);
	PC_APPEND(arena, *results, reader.result);
	r = pc_arena_check(arena);
	if (r == 0 && reader.damage)
		r = pc_fail(-EINVAL, "%s is damaged: %s; leave it out", pc_quote(file->path).text,
		            reader.damage);
	return r;
}

int pc_results_from_json(struct pc_arena *arena, const char *path, bool keeps_threads,
                         struct pc_results *ret)
{
	PC_AUTO(pc_json_file_clear) struct pc_json_file file = { 0 };
	struct pc_results results = { 0 };

	int r = pc_json_file_load(&file, path, keeps_threads ? NULL : "threads");
	while (r == 0 && (!results.size || *file.rest))
		r = read_next(arena, &file, &results);

	/* A job that is killed at its time limit may leave half an interval. */
	struct pc_result *last = results.size ? results.items[results.size - 1] : NULL;
	if (file.is_cut_short && last && last->time_ns) {
		PC_APPEND(
			arena, results.items[0]->notes,
			pc_arena_format(
				arena,
				"warning: %s ends in the middle of an interval, which is left out",
				last->file));
		r = pc_arena_check(arena);
	}
	if (r == 0)
		*ret = results;
	return r;
}
