/* One page for a browser, which needs no other file and no network. page.h has the method. */
#include "cli/html/assets.h"
#include "cli/html/sections.h"
#include "cli/output/output.h"

static const struct section {
	const char *id, *title;
	const char *(*write)(struct page *page);
} sections[] = {
	{ "findings", "Findings", html_findings },
	{ "summary", "Summary", html_summary },
	{ "heat-map", "Ranks and threads", html_heat_map },
	{ "timeline", "Timeline", html_timeline },
	{ "topdown", "Top-down", html_topdown },
	{ "roofline", "Roofline", html_roofline },
	{ "regions", "Regions", html_region_tree },
	{ "flame-graph", "Functions", html_flame_graph },
	{ "lines", "Source lines", html_source_lines },
	{ "counts", "Counts", html_counts },
	{ "notes", "Notes", html_notes },
};

struct written_section {
	struct markup markup;
	const char *how_to_get; /* NULL if the section is there */
};

static struct markup take_markup(struct page *page)
{
	struct markup markup = page->markup;

	page->markup = (struct markup){ 0 };
	page->footnotes = (struct footnotes){ .arena = page->arena };
	return markup;
}

static struct written_section write_section(struct page *page, const struct section *section)
{
	html(page, "<section id=\"%s\">\n<h2>%s</h2>\n", section->id, section->title);
	const char *how_to_get = section->write(page);

	html_footnotes(page);
	html(page, "</section>\n");
	return (struct written_section){ take_markup(page), how_to_get };
}

static struct phrase base64(const unsigned char *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	struct phrase encoded = { "" };
	size_t length = 0;

	for (size_t bit = 0; bit < 8 * size; bit += 6) {
		unsigned pair = bytes[bit / 8] << 8 | (bit / 8 + 1 < size ? bytes[bit / 8 + 1] : 0);

		encoded.text[length++] = digits[pair >> (10 - bit % 8) & 63];
	}
	while (length % 4)
		encoded.text[length++] = '=';
	return encoded;
}

/* The policy lets the page load nothing, and run no script but its own. */
static struct markup write_head(struct page *page)
{
	html(page,
	     "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	     "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	     "base-uri 'none'; form-action 'none'; style-src 'unsafe-inline'; "
	     "script-src 'sha256-%s'\">\n"
	     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	     "<meta name=\"generator\" content=\"pcctl " PC_VERSION "\">\n<title>%s</title>\n",
	     base64(html_script_sha256, SHA256_SIZE).text, page_title(page));
	return take_markup(page);
}

static struct markup write_top(struct page *page, const struct written_section *written)
{
	html(page, "</head>\n<body>\n<header>\n");
	html_heading(page);
	html(page, "<nav aria-label=\"Sections\">\n");
	for (size_t i = 0; i < PC_LENGTH(sections); i++)
		if (!written[i].how_to_get)
			html(page, "<a href=\"#%s\">%s</a>\n", sections[i].id, sections[i].title);
	html(page, "</nav>\n</header>\n<main>\n");
	return take_markup(page);
}

/* They come last, so that the first screen has only what was measured. */
static struct markup write_missing(struct page *page, const struct written_section *written)
{
	for (size_t i = 0; i < PC_LENGTH(sections); i++) {
		if (!written[i].how_to_get || !*written[i].how_to_get)
			continue;
		if (!page->markup.size)
			html(page, "<section id=\"missing\">\n<h2>Not in this result</h2>\n<dl>\n");
		html(page, "<dt>%s</dt><dd id=\"no-%s\">", sections[i].title, sections[i].id);
		html_verbatim(page, written[i].how_to_get);
		html(page, "</dd>\n");
	}
	if (page->markup.size)
		html(page, "</dl>\n</section>\n");
	return take_markup(page);
}

static void print(struct markup markup, FILE *stream)
{
	if (markup.size)
		fwrite(markup.items, 1, markup.size, stream);
}

static void write_result(const struct output *output, const struct pc_result *result)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct page page = { result, result->reports, &arena, output->quotes_private_sources,
		             .footnotes.arena = &arena };
	struct written_section written[PC_LENGTH(sections)];
	FILE *stream = output->stream;

	if (!pc_result_is_merge(result))
		PC_APPEND(&arena, page.reports, (struct pc_result *)result);
	for (size_t i = 0; !arena.has_failed && i < PC_LENGTH(sections); i++)
		written[i] = write_section(&page, &sections[i]);
	if (arena.has_failed || result->arena->has_failed) {
		output_lacks_memory();
		return;
	}

	print(write_head(&page), stream);
	fprintf(stream, "<style>\n%s</style>\n", html_style);
	print(write_top(&page, written), stream);
	for (size_t i = 0; i < PC_LENGTH(sections); i++)
		if (!written[i].how_to_get)
			print(written[i].markup, stream);
	print(write_missing(&page, written), stream);
	fprintf(stream, "</main>\n<script>%s</script>\n</body>\n</html>\n", html_script);
	if (arena.has_failed)
		output_lacks_memory();
}

const struct format format_html = { .name = "html",
	                            .help = "write one page for a browser",
	                            .write_result = write_result,
	                            .shows_notes = true };
