#include "cli/output/table_cells.h"

#include <math.h>
#include <string.h>

size_t footnote_number(struct footnotes *footnotes, const char *reason)
{
	size_t i = 0;

	while (i < footnotes->reasons.size && strcmp(footnotes->reasons.items[i], reason) != 0)
		i++;
	if (i == footnotes->reasons.size)
		PC_APPEND(footnotes->arena, footnotes->reasons, reason);
	return i + 1;
}

void footnotes_print(FILE *stream, const struct footnotes *footnotes)
{
	for (size_t i = 0; i < footnotes->reasons.size; i++) {
		fprintf(stream, "[%zu] ", i + 1);
		put_safe(footnotes->reasons.items[i], stream);
		fputc('\n', stream);
	}
}

static struct phrase status_of(const struct pc_accuracy *accuracy, double relative_margin,
                               struct footnotes *footnotes)
{
	struct phrase status = phrase("%s", pc_status_name(accuracy->status));

	if (relative_margin > 0)
		status = phrase("%s ±%.1f%%", status.text, 100 * relative_margin);

	/* Rounded down, so that an estimate never claims 100%. */
	if (accuracy->coverage > 0 && accuracy->coverage < 1)
		status = phrase("%s, %.1f%% counted", status.text,
		                (int)(accuracy->coverage * 1000) / 10.0);
	if (*accuracy->reason)
		status = phrase("%s [%zu]", status.text,
		                footnote_number(footnotes, accuracy->reason));
	return status;
}

struct phrase count_status(const struct pc_count *count, struct footnotes *footnotes)
{
	double value = pc_amount_to_double(count->value);

	return status_of(&count->accuracy, value > 0 ? count->details->margin / value : 0,
	                 footnotes);
}

struct phrase metric_status(const struct pc_metric *metric, struct footnotes *footnotes)
{
	double size = fabs(pc_amount_to_double(metric->value));

	return status_of(&metric->accuracy, size > 0 ? metric->margin / size : 0, footnotes);
}

struct spread_cells spread_cells(struct pc_spread spread, const char *unit)
{
	double median = pc_amount_to_double(spread.median);

	if (!spread.min.kind)
		return (struct spread_cells){ 0 };

	/* A median that lies between two counts is no reason for decimals. */
	if (spread.median.kind == PC_AMOUNT_REAL && spread.max.kind == PC_AMOUNT_WHOLE &&
	    median > -0x1p63 && median < 0x1p63)
		spread.median = pc_whole((int64_t)median);
	return (struct spread_cells){ human_amount(spread.min, unit),
		                      human_amount(spread.median, unit),
		                      human_amount(spread.max, unit) };
}

struct spread_cells metric_spread_cells(const struct pc_metric *metric)
{
	const char *unit = metric->formula->unit;

	if (!metric->spread.min.kind)
		return (struct spread_cells){ 0 };
	return (struct spread_cells){ human_metric(metric->spread.min, unit),
		                      human_metric(metric->spread.median, unit),
		                      human_metric(metric->spread.max, unit) };
}

struct phrase deviation_cell(struct pc_amount mean, struct pc_amount stddev)
{
	double size = fabs(pc_amount_to_double(mean));

	if (!stddev.kind)
		return (struct phrase){ "" };
	return phrase("%.2f%%", size > 0 ? 100 * pc_amount_to_double(stddev) / size : 0);
}

const char *share_name_cell(const struct pc_result *result, const struct pc_share *share)
{
	if (share->name)
		return share->name;
	return share->id || result->breakdown == PC_PER_CPU ? "" : "(others)";
}
