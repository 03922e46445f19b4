/* Where results go, and in which format. */
#pragma once

#include "cli/output/listing.h"
#include "cli/output/write_errors.h"

/* Which regions to show, and how. Only is_flat applies to other formats than the table. */
struct region_view {
	bool is_flat, is_full;
	const char *sort, *filter;     /* or NULL */
	struct pc_amount fold_percent; /* no amount for the default */
};

/* What perf's two formats need beyond a result. */
struct perf_style {
	const char *separator;
	const char *cgroup;          /* as it was typed, or NULL */
	bool has_variance;           /* with -r, however few of the runs took place */
	struct pc_texts unsupported; /* the events that this machine lacks */
	struct pc_arena arena;
	struct pc_map *warnings, *notes; /* that have been given */
};

struct output {
	FILE *stream;
	const struct format *format;
	bool is_series;              /* more results follow, as with -I */
	bool per_thread;             /* a table also shows each thread's part in the regions */
	bool quotes_private_sources; /* on a page: also those that not everyone may read */
	struct region_view regions;
	struct perf_style *perf; /* for those formats only */
	bool continues_file;     /* it has results of an earlier run */
	size_t n_written;
};

/*
 * Each format_*.c defines one of these, and output.c lists it. It is then an option of every verb
 * that prints. A format with no writers is for profiles alone: see cli/profile/report.c.
 */
struct format {
	const char *name, *help;
	void (*write_result)(const struct output *output, const struct pc_result *result);
	void (*write_listing)(const struct output *output, const struct listing *listing);
	bool shows_notes;
};

extern const struct format format_table, format_json, format_csv, format_folded, format_svg,
	format_html;

/* Only for "pcctl stat", as its -x and -j. */
extern const struct format format_perf_csv, format_perf_json;

static inline bool format_is_perfs(const struct format *format)
{
	return format == &format_perf_csv || format == &format_perf_json;
}

/* Those that an option chooses, up to a NULL. */
extern const struct format *const formats[];

/* These print, and then do as output_finish(). */
int output_result(struct output *output, const struct pc_result *recorded);
int output_listing(const struct format *format, const struct listing *listing);

/* One line for the user on stderr, never part of the results. */
void say(const char *format, ...) PC_PRINTF(1);
