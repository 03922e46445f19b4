/* The parts of the page. */
#pragma once

#include "cli/html/page.h"

const char *page_title(struct page *page);
int64_t page_started_ms(const struct page *page); /* of the earliest report, or 0 */
void html_heading(struct page *page);
void html_hottest_functions(struct page *page, size_t count);

/*
 * Each returns NULL once it has written its section. If the result has nothing for it, it returns a
 * sentence of markup on how to get that, or "" if the section is not worth missing.
 */
const char *html_findings(struct page *page);
const char *html_summary(struct page *page);
const char *html_heat_map(struct page *page);
const char *html_timeline(struct page *page);
const char *html_topdown(struct page *page);
const char *html_roofline(struct page *page);
const char *html_region_tree(struct page *page);
const char *html_flame_graph(struct page *page);
const char *html_source_lines(struct page *page);
const char *html_counts(struct page *page);
const char *html_notes(struct page *page);
