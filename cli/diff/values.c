#include "cli/diff/values.h"

#include <ctype.h>
#include <math.h>

#include "cli/diff/site_names.h"
#include "libclient/results/count.h"
#include "libclient/results/region_times.h"
#include "proto/text.h"

#define EXACT ((struct pc_accuracy){ PC_EXACT, 1, "" })

/* A walk over the values of a result. */
struct walk {
	struct values *values;
	const struct pc_result *result;
	void (*visit)(struct values *values, const struct value *value);
};

static const char *lower_case(struct pc_arena *arena, const char *name)
{
	struct phrase copy = phrase("%s", name);

	for (char *letter = copy.text; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	return pc_arena_text(arena, copy.text);
}

struct value_key values_time_key(struct values *values, const struct pc_path *region)
{
	return (struct value_key){ .region = region,
		                   .name = pc_arena_text(values->arena,
		                                         region ? "time" : "elapsed"),
		                   .kind = VALUE_TIME };
}

struct value *values_find(struct values *values, struct value_key key)
{
	void **known = pc_map_value(values->arena, &values->by_key, &key, sizeof(key));

	return known ? *known : NULL;
}

void values_keep(struct values *values, const struct value *value)
{
	void **known =
		pc_map_value(values->arena, &values->by_key, &value->key, sizeof(value->key));
	struct value *kept = known ? *known : NULL;

	if (kept && value->accuracy.status < kept->accuracy.status)
		*kept = *value;
	if (known && !kept && (*known = pc_arena_copy(values->arena, value, sizeof(*value))))
		PC_APPEND(values->arena, values->list, *known);
}

static void add_as_part(struct values *values, const struct value *part)
{
	struct value *sum = values_find(values, part->key);

	if (!sum || !part->amount.kind)
		return;
	sum->parts.size += fabs(pc_amount_to_double(part->amount));
	sum->parts.stddev += pc_amount_to_double(part->stddev);
	sum->parts.margin += pc_amount_to_double(part->margin);
	sum->parts.lacks_stddev |= !part->stddev.kind;
	sum->parts.lacks_margin |= !part->margin.kind;
}

static struct pc_amount margin_of(const struct pc_accuracy *accuracy, double margin)
{
	return accuracy->status == PC_EXACT || margin > 0 ? pc_real(margin) : PC_NO_AMOUNT;
}

static void visit(const struct walk *walk, struct value value, enum value_kind kind,
                  const struct pc_accuracy *accuracy)
{
	value.key.kind = kind;
	value.key.name = lower_case(walk->values->arena, value.name);
	pc_accuracy_take_worst(&value.accuracy, accuracy);
	walk->visit(walk->values, &value);
}

/* place has what all values of the region or run share. */
static void walk_counts(const struct walk *walk, struct value place, struct pc_counts counts,
                        struct pc_metrics metrics)
{
	PC_FOR_EACH (count, counts) {
		const struct pc_count *total =
			pc_counts_find(walk->result->counts, count->event, 0);
		double whole = total ? pc_amount_to_double(total->value) : 0;
		struct value value = place;

		value.name = count->event->name;
		value.unit = count->event->unit;
		value.mode = count->event->mode;
		value.amount = count->value;
		value.stddev = count->details->stddev;
		value.margin = margin_of(&count->accuracy, count->details->margin);
		if (place.region && whole > 0 && count->value.kind)
			value.share = pc_amount_to_double(count->value) / whole;
		visit(walk, value, VALUE_EVENT, &count->accuracy);
	}
	PC_FOR_EACH (metric, metrics) {
		place.name = metric->formula->name;
		place.unit = metric->formula->unit;
		place.amount = metric->value;
		place.stddev = metric->stddev;
		place.margin = margin_of(&metric->accuracy, metric->margin);
		visit(walk, place, VALUE_METRIC, &metric->accuracy);
	}
}

static void walk_usage(const struct walk *walk, struct value place)
{
	PC_FOR_EACH (figure, walk->result->usage) {
		place.name = figure->event->name;
		place.unit = figure->event->unit;
		place.amount = figure->value;
		place.margin = margin_of(&figure->accuracy, 0);
		visit(walk, place, VALUE_METRIC, &figure->accuracy);
	}
}

static const struct pc_path *key_of_path(struct values *values, const struct pc_path *path)
{
	if (values->is_flat)
		path = pc_path_child(values->arena, NULL, path->name, path->is_phase);
	return path && values->site_names
	               ? site_names_translate(values->arena, &values->site_names, path)
	               : path;
}

static void walk_region(const struct walk *walk, const struct pc_region_time *time)
{
	const struct pc_region *region = time->region;
	struct value value = { .key.region = key_of_path(walk->values, region->path),
		               .region = region->path,
		               .name = "time",
		               .unit = "ns",
		               .mode = "",
		               .amount = pc_real(round(time->time_ns)),
		               .accuracy = EXACT,
		               .stddev = region->longest_stddev_ns,
		               .margin = pc_real(0),
		               .time_ns = time->time_ns,
		               .share = walk->result->elapsed_ns ? time->share : 1 };

	if (region->calls.open || region->calls.abandoned)
		value.accuracy = (struct pc_accuracy){ PC_PARTIAL, 1, "some calls never ended" };
	if (fabs(time->time_ns) < 0x1p62)
		value.amount = pc_whole(llround(time->time_ns));
	visit(walk, value, VALUE_TIME, &EXACT);
	walk_counts(walk, value, region->counts, region->metrics);

	value.name = "calls";
	value.unit = "";
	value.amount = pc_whole(region->calls.finished);
	value.stddev = PC_NO_AMOUNT;
	visit(walk, value, VALUE_CALLS, &EXACT);
}

static void walk_result(const struct walk *walk, bool with_regions)
{
	PC_AUTO(pc_arena_clear) struct pc_arena scratch = { 0 };
	const struct pc_result *result = walk->result;
	struct value elapsed = { .name = "elapsed",
		                 .unit = "ns",
		                 .mode = "",
		                 .amount = pc_whole(result->elapsed_ns),
		                 .accuracy = EXACT,
		                 .stddev = result->elapsed_stddev_ns,
		                 .margin = pc_real(0),
		                 .time_ns = (double)result->elapsed_ns,
		                 .share = 1 };

	visit(walk, elapsed, VALUE_TIME, &EXACT);
	walk_counts(walk, elapsed, result->counts, result->metrics);
	walk_usage(walk, elapsed);
	if (!with_regions)
		return;

	struct pc_region_times times = pc_region_times_of(&scratch, result);
	PC_FOR_EACH (time, times)
		walk_region(walk, time);
	walk->values->arena->has_failed |= scratch.has_failed;
}

/*
 * A sum over ranks or call paths has no deviation or margin of its own. It is taken to vary as much
 * for its size as its parts do, which holds if they all move together, and is otherwise too much.
 */
static void take_noise_of_parts(struct value *value)
{
	const struct value_parts *parts = &value->parts;
	double scale = fabs(pc_amount_to_double(value->amount)) / parts->size;

	if (!value->stddev.kind && !parts->lacks_stddev)
		value->stddev = pc_real(parts->stddev * scale);
	if (!value->margin.kind && !parts->lacks_margin && parts->margin > 0)
		value->margin = pc_real(parts->margin * scale);
}

void values_add_result(struct values *values, const struct side *side)
{
	walk_result(&(struct walk){ values, side->result, values_keep }, true);
	PC_FOR_EACH (report, side->reports)
		walk_result(&(struct walk){ values, *report, add_as_part }, side->runs > 1);
	PC_FOR_EACH (value, values->list)
		take_noise_of_parts(*value);
}
