#include "cli/html/page.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

enum {
	DATA_TEXT_MAX = 300,
};

static void append(struct page *page, const char *bytes, size_t size)
{
	if (!size || !PC_RESERVE(page->arena, page->markup, page->markup.size + size))
		return;
	memcpy(page->markup.items + page->markup.size, bytes, size);
	page->markup.size += size;
}

void html_verbatim(struct page *page, const char *markup)
{
	append(page, markup, strlen(markup));
}

/* Control characters, and those that reorder a line, appear as they do in a terminal. */
static void append_escaped(struct page *page, const char *text)
{
	PC_AUTO(free) char *safe = safe_copy(text);

	for (const char *next = safe; next && *next; next++) {
		if (strchr("<>&\"'", *next))
			html_verbatim(page, phrase("&#%d;", *next).text);
		else
			append(page, next, 1);
	}
}

void html(struct page *page, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	for (const char *mark; (mark = strchr(format, '%')); format = mark + 2) {
		append(page, format, (size_t)(mark - format));
		if (mark[1] == 's')
			append_escaped(page, va_arg(arguments, const char *));
		else if (mark[1] == 'u')
			html_verbatim(page, phrase("%u", va_arg(arguments, unsigned)).text);
		else if (mark[1] == 'g')
			html_verbatim(page, phrase("%.10g", va_arg(arguments, double)).text);
		else
			append(page, mark + 1, 1);
	}
	html_verbatim(page, format);
	va_end(arguments);
}

static void html_status(struct page *page, enum pc_status status, struct phrase text, bool is_brief)
{
	if (!is_brief || status != PC_EXACT)
		html(page, " <span class=\"status %s\">%s</span>", pc_status_name(status),
		     text.text);
}

void html_count_status(struct page *page, const struct pc_count *count, bool is_brief)
{
	struct pc_count shown = *count;

	if (is_brief)
		shown.accuracy.coverage = 1;
	html_status(page, shown.accuracy.status, count_status(&shown, &page->footnotes), is_brief);
}

void html_metric_status(struct page *page, const struct pc_metric *metric, bool is_brief)
{
	struct pc_metric shown = *metric;

	if (is_brief)
		shown.accuracy.coverage = 1;
	html_status(page, shown.accuracy.status, metric_status(&shown, &page->footnotes), is_brief);
}

void html_bar(struct page *page, double share)
{
	html(page, "<span class=\"stack bar\"><i class=\"c0\" style=\"width:%g%%\"></i></span>",
	     fmax(0, fmin(100, round(1000 * share) / 10)));
}

void html_footnotes(struct page *page)
{
	struct pc_texts reasons = page->footnotes.reasons;

	for (unsigned i = 0; i < reasons.size; i++)
		html(page, "<p class=\"note\">[%u] %s</p>\n", i + 1, reasons.items[i]);
}

/* In JSON a "<" can only be inside a string, and without one nothing can end a script element. */
static ssize_t append_json(void *page, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (bytes[i] == '<')
			html_verbatim(page, "\\u003c");
		else
			append(page, &bytes[i], 1);
	}
	return (ssize_t)size;
}

bool chart_begin(struct page *page)
{
	FILE *stream = fopencookie(page, "w", (cookie_io_functions_t){ .write = append_json });

	page->arena->has_failed |= !stream;
	if (!stream)
		return false;
	html(page, "<div class=\"chart\"><p class=\"note\">This chart needs JavaScript. Save the "
	           "page, and open it in a browser.</p></div>\n<script type=\"application/json\">");
	page->json = (struct pc_json_writer){ .stream = stream };
	pc_json_open(&page->json, NULL, '{');
	return true;
}

void chart_end(struct page *page)
{
	pc_json_close(&page->json, '}');
	page->arena->has_failed |= pc_json_finish(&page->json) < 0;
	page->arena->has_failed |= fclose(PC_MOVE(page->json.stream)) != 0;
	html(page, "</script>\n");
}

void data_text(struct page *page, const char *key, const char *text)
{
	PC_AUTO(free) char *safe = safe_copy(cut_text(page, text, DATA_TEXT_MAX));

	pc_json_text(&page->json, key, safe ? safe : "");
}

/* "1234e6" is a third shorter than "1.234e+09", and numbers are most of a large page. */
void data_number(struct page *page, const char *key, struct pc_amount amount)
{
	double number = pc_amount_to_double(amount);
	int exponent = fabs(number) < 1e4 ? 0 : (int)log10(fabs(number)) - 3;
	char text[32] = "null";

	if (exponent)
		snprintf(text, sizeof(text), "%lde%d", lround(number / pow(10, exponent)),
		         exponent);
	else if (amount.kind)
		snprintf(text, sizeof(text), "%.4g", number);
	pc_json_verbatim(&page->json, key, text);
}

void data_integer(struct page *page, const char *key, int64_t number)
{
	pc_json_amount(&page->json, key, pc_whole(number));
}

const char *cut_text(struct page *page, const char *text, size_t bytes)
{
	if (strnlen(text, bytes + 1) <= bytes)
		return text;
	while (bytes && (text[bytes] & 0xc0) == 0x80)
		bytes--;
	return pc_arena_format(page->arena, "%.*s…", (int)bytes, text);
}

struct phrase percentage(double share)
{
	return share > 0 && share < 0.0005 ? phrase("<0.1%%") : phrase("%.1f%%", 100 * share);
}

const struct pc_metric *metric_named(struct pc_metrics metrics, const char *name)
{
	PC_FOR_EACH (metric, metrics)
		if (strcasecmp(metric->formula->name, name) == 0)
			return metric;
	return NULL;
}

uint32_t number_of_key(struct page *page, struct pc_map **map, const void *key, size_t size,
                       uint32_t count)
{
	void **known = pc_map_value(page->arena, map, key, size);

	if (known && !*known)
		*known = (void *)((uintptr_t)count + 1);
	return known ? (uint32_t)((uintptr_t)*known - 1) : count;
}

uint32_t text_table_add(struct page *page, struct text_table *table, const char *text)
{
	uint32_t number =
		number_of_key(page, &table->numbers, &text, sizeof(text), table->texts.size);

	if (number == table->texts.size)
		PC_APPEND(page->arena, table->texts, text);
	return number;
}

void data_text_table(struct page *page, const char *key, const struct text_table *table)
{
	pc_json_open(&page->json, key, '[');
	PC_FOR_EACH (text, table->texts)
		data_text(page, NULL, *text);
	pc_json_close(&page->json, ']');
}
