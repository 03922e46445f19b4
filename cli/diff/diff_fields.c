#include "cli/diff/views.h"

#define COLUMNS                                                                                 \
	"kind,region,function,name,unit,a,b,change_percent,noise,verdict,effect,trivial,fails," \
	"reason,a_status,b_status,a_stddev,b_stddev,a_region,phase"

static const char *const kinds[] = {
	[VALUE_TIME] = "time",     [VALUE_CALLS] = "calls",     [VALUE_EVENT] = "event",
	[VALUE_METRIC] = "metric", [VALUE_SAMPLED] = "sampled",
};

static const char *const verdicts[] = {
	[VERDICT_SAME] = "same",
	[VERDICT_REAL] = "real",
	[VERDICT_WITHIN_NOISE] = "within-noise",
	[VERDICT_NOISE_UNKNOWN] = "noise-unknown",
	[VERDICT_NOT_COMPARABLE] = "not-comparable",
	[VERDICT_ONLY_IN_A] = "only-in-a",
	[VERDICT_ONLY_IN_B] = "only-in-b",
};

static struct field text_if_any(const char *key, const char *text)
{
	return field_if(*text, field_text(key, text));
}

static struct field status_of(const char *key, const struct value *value)
{
	return text_if_any(key, value ? pc_status_name(value->accuracy.status) : "");
}

static struct field stddev_of(const char *key, const struct value *value)
{
	struct pc_amount stddev = value ? value->stddev : PC_NO_AMOUNT;

	return field_if(stddev.kind, field_amount(key, stddev));
}

static struct field change_record(const struct comparison *comparison, const struct change *change)
{
	const struct value *a = change->a, *b = change->b, *value = change->value;

	return RECORD_OF(
		comparison->arena, NULL, field_text("kind", kinds[value->key.kind]),
		field_if(value->region, field_text("region", change->place)),
		field_if(value->key.function, field_text("function", change->place)),
		field_text("name", value->name), text_if_any("unit", value->unit),
		field_amount("a", a ? a->amount : PC_NO_AMOUNT),
		field_amount("b", b ? b->amount : PC_NO_AMOUNT),
		field_amount("change_percent", change->percent),
		field_amount("noise", change->noise),
		field_text("verdict", verdicts[change->verdict]),
		field_if(change->worsening,
	                 field_text("effect", change->worsening > 0 ? "worse" : "better")),
		field_boolean("trivial", change->is_trivial),
		field_if(comparison->limit_percent.kind, field_boolean("fails", change->fails)),
		text_if_any("reason", change->reason), status_of("a_status", a),
		status_of("b_status", b), stddev_of("a_stddev", a), stddev_of("b_stddev", b),
		text_if_any("a_region", change->a_place),
		field_if(value->region && value->region->is_phase, field_boolean("phase", true)));
}

static struct field text_list(struct pc_arena *arena, const char *key, struct pc_texts texts)
{
	struct field list = field_list(key);

	PC_FOR_EACH (text, texts)
		PC_APPEND(arena, list.fields, field_text(NULL, *text));
	return list;
}

static struct field side_record(struct pc_arena *arena, const char *key, const struct side *side)
{
	return RECORD_OF(arena, key, field_text("file", side->path),
	                 text_if_any("host", side->host), text_if_any("label", side->label),
	                 text_if_any("command", side->command),
	                 field_integer("reports", (int64_t)side->n_reports),
	                 field_integer("runs", side->runs));
}

int diff_print_fields(const struct comparison *comparison, const struct format *format)
{
	struct pc_arena *arena = comparison->arena;
	struct listing listing = { .arena = arena,
		                   .root = field_list("changes"),
		                   .columns = COLUMNS };

	PC_FOR_EACH (change, comparison->changes)
		PC_APPEND(arena, listing.root.fields, change_record(comparison, change));
	if (!format->shows_notes) {
		PC_FOR_EACH (note, comparison->notes)
			say("%s", *note);
		return output_listing(format, &listing);
	}

	struct field gate =
		RECORD_OF(arena, "gate", field_amount("limit_percent", comparison->limit_percent),
	                  field_boolean("passed", !comparison->failures.size),
	                  text_list(arena, "failures", comparison->failures));
	listing.root = RECORD_OF(arena, NULL, side_record(arena, "a", &comparison->a),
	                         side_record(arena, "b", &comparison->b), listing.root,
	                         field_if(comparison->limit_percent.kind, gate),
	                         text_list(arena, "notes", comparison->notes));
	return output_listing(format, &listing);
}
