#include "libclient/results/metric.h"

#include <string.h>

#include "libclient/results/count.h"

const struct pc_formula *pc_formula_intern(struct pc_arena *arena, struct pc_formula formula)
{
	formula.name = pc_arena_text(arena, formula.name);
	formula.unit = pc_arena_text(arena, formula.unit);
	formula.numerator = pc_arena_text(arena, formula.numerator);
	formula.denominator = pc_arena_text(arena, formula.denominator);
	if (formula.numerator_row < 0 || formula.denominator_row < 0)
		formula.numerator_row = formula.denominator_row = PC_UNKNOWN;
	return pc_arena_intern(arena, &formula, sizeof(formula));
}

void pc_formulas_add(struct pc_arena *arena, struct pc_formulas *formulas,
                     const struct pc_formula *formula)
{
	if (!formula)
		return;
	PC_FOR_EACH (known, *formulas)
		if ((*known)->name == formula->name)
			return;
	PC_APPEND(arena, *formulas, formula);
}

/* The count in that row, if there is one and it has that name. */
static const struct pc_count *named_at(struct pc_counts counts, int64_t row, const char *name)
{
	return row >= 0 && row < counts.size && strcasecmp(counts.items[row].event->name, name) == 0
	               ? &counts.items[row]
	               : NULL;
}

struct terms {
	const struct pc_count *above, *below;
};

static struct terms terms_at(struct pc_counts counts, const struct pc_formula *formula,
                             int64_t above, int64_t below)
{
	return (struct terms){ named_at(counts, above, formula->numerator),
		               named_at(counts, below, formula->denominator) };
}

/*
 * An event may have several rows, of which only one ran together with the other term. A metric with
 * no rows has the last adjacent pair. In a sum of unlike lists, rows move, and only names are left.
 */
static struct terms find_terms(struct pc_counts counts, const struct pc_formula *formula)
{
	struct terms terms =
		terms_at(counts, formula, formula->numerator_row, formula->denominator_row);

	for (int64_t row = counts.size; !(terms.above && terms.below) && row-- > 1;)
		terms = terms_at(counts, formula, row - 1, row);
	if ((terms.above && terms.below) || formula->numerator_row == PC_UNKNOWN)
		return terms;

	for (int64_t row = 0; row < counts.size; row++) {
		struct terms here = terms_at(counts, formula, row, row);

		terms.above = here.above ? here.above : terms.above;
		terms.below = here.below ? here.below : terms.below;
	}
	return terms;
}

static struct pc_metric work_out(const struct pc_formula *formula, struct pc_counts counts)
{
	struct pc_metric metric = { .formula = formula, .accuracy = { PC_EXACT, 1, "" } };
	struct terms terms = find_terms(counts, formula);

	if (!terms.above || !terms.below) {
		metric.accuracy = (struct pc_accuracy){ PC_NOT_COUNTED, 0,
			                                "its events were not counted together" };
		return metric;
	}

	pc_accuracy_take_worst(&metric.accuracy, &terms.above->accuracy);
	pc_accuracy_take_worst(&metric.accuracy, &terms.below->accuracy);
	if (metric.accuracy.status == PC_NOT_COUNTED)
		return metric;

	double divisor = pc_amount_to_double(terms.below->value);
	if (divisor != 0)
		metric.value =
			pc_real(formula->scale * pc_amount_to_double(terms.above->value) / divisor);
	else if (!*metric.accuracy.reason)
		metric.accuracy.reason = "its divisor is 0";
	return metric;
}

struct pc_metrics pc_metrics_of(struct pc_arena *arena, struct pc_formulas formulas,
                                struct pc_counts counts)
{
	struct pc_metrics metrics = { 0 };

	PC_RESERVE(arena, metrics, formulas.size);
	PC_FOR_EACH (formula, formulas)
		PC_APPEND(arena, metrics, work_out(*formula, counts));
	return metrics;
}

void pc_shares_set_metrics(struct pc_arena *arena, struct pc_shares shares,
                           struct pc_formulas formulas)
{
	PC_FOR_EACH (share, shares)
		(*share)->metrics = pc_metrics_of(arena, formulas, (*share)->counts);
}
