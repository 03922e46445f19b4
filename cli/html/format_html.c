/* One page for a browser, which needs no other file and no network. */
#include "cli/html/assets.h"
#include "cli/output/human.h"
#include "cli/output/output.h"

static void put_text(FILE *stream, const char *text)
{
	for (; *text; text++)
		if (*text == '<' || *text == '&')
			fprintf(stream, "&#%d;", *text);
		else
			fputc(*text, stream);
}

static void write_result(const struct output *output, const struct pc_result *result)
{
	FILE *stream = output->stream;

	fprintf(stream, "<!DOCTYPE html>\n<meta charset=\"utf-8\">\n<style>%s</style>\n<h1>",
	        html_style);
	put_text(stream, result->command.size ? result->command.items[0] : result->program);
	fprintf(stream, ": %s</h1>\n<table>\n", human_duration((double)result->elapsed_ns).text);
	PC_FOR_EACH (count, result->counts) {
		fputs("<tr><th>", stream);
		put_text(stream, count->event->name);
		fputs("<td>", stream);
		put_text(stream, human_amount(count->value, count->event->unit).text);
		fprintf(stream, "<td>%s\n", pc_status_name(count->accuracy.status));
	}
	fputs("</table>\n", stream);
	PC_FOR_EACH (note, result->notes) {
		fputs("<p>", stream);
		put_text(stream, *note);
	}
}

const struct format format_html = { .name = "html",
	                            .help = "write one page for a browser",
	                            .write_result = write_result,
	                            .shows_notes = true };
