/*
 * Building the page. Whatever is text is written here as markup, so that it can be read without
 * JavaScript. A chart's section holds its numbers as JSON, which the script of the same name draws.
 *
 * A user's text gets into the page only through html() and data_text(), which escape it. The
 * scripts use it only as the text of a node.
 */
#pragma once

#include "cli/output/table_cells.h"
#include "libclient/results/json_writer.h"

struct markup PC_LIST(char);

struct page {
	const struct pc_result *result;
	struct pc_results reports; /* those of a merge, or else the result alone */
	struct pc_arena *arena;
	bool quotes_private_sources;
	struct markup markup;       /* of the section that is being written */
	struct footnotes footnotes; /* the same */
	struct pc_json_writer json; /* between chart_begin() and chart_end() */
};

/* Appends markup. The format knows %s, which is escaped, and %u, %g and %%. */
void html(struct page *page, const char *format, ...) PC_PRINTF(2);
void html_verbatim(struct page *page, const char *markup);

/* A status as the tables have it. The brief form leaves out "exact" and the coverage. */
void html_count_status(struct page *page, const struct pc_count *count, bool is_brief);
void html_metric_status(struct page *page, const struct pc_metric *metric, bool is_brief);

/* A small bar for a share between 0 and 1. */
void html_bar(struct page *page, double share);

/* The reasons of the section's statuses. */
void html_footnotes(struct page *page);

/* Opens the object of a chart's numbers in page->json. If it fails, write nothing there. */
bool chart_begin(struct page *page);
void chart_end(struct page *page);

/* A name that is very long is cut, and a number is rounded to four digits. */
void data_text(struct page *page, const char *key, const char *text);
void data_number(struct page *page, const char *key, struct pc_amount amount);
void data_integer(struct page *page, const char *key, int64_t number);

/* The text, or its first bytes and an ellipsis. */
const char *cut_text(struct page *page, const char *text, size_t bytes);

/* Such as "42.0%" for 0.42. */
struct phrase percentage(double share);

/* NULL if there is none of that name. */
const struct pc_metric *metric_named(struct pc_metrics metrics, const char *name);

/* The number of a key in a map of count keys. A new key gets the number count. */
uint32_t number_of_key(struct page *page, struct pc_map **map, const void *key, size_t size,
                       uint32_t count);

/* Texts that a chart lists once, and refers to by index. They must be interned. */
struct text_table {
	struct pc_texts texts;
	struct pc_map *numbers;
};

uint32_t text_table_add(struct page *page, struct text_table *table, const char *text);
void data_text_table(struct page *page, const char *key, const struct text_table *table);
