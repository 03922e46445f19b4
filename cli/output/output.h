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

struct output {
	FILE *stream;
	const struct format *format;
	bool is_series;  /* more results follow, as with -I */
	bool per_thread; /* a table also shows each thread's part in the regions */
	struct region_view regions;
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

/* Those that an option chooses, up to a NULL. */
extern const struct format *const formats[];

/* These print, and then do as output_finish(). */
int output_result(struct output *output, const struct pc_result *recorded);
int output_listing(const struct format *format, const struct listing *listing);

/* One line for the user on stderr, never part of the results. */
void say(const char *format, ...) PC_PRINTF(1);
