#include "cli/output/status.h"

#include <string.h>

#include "libclient/results/fields.h"

static size_t footnote_number(json_t *footnotes, const char *reason)
{
	size_t i = 0;

	while (i < json_array_size(footnotes) &&
	       strcmp(text_of(json_array_get(footnotes, i)), reason) != 0)
		i++;
	if (i == json_array_size(footnotes))
		json_array_append_new(footnotes, json_string(reason));
	return i + 1;
}

struct phrase status_phrase(const json_t *count, json_t *footnotes)
{
	const char *reason = text_field(count, "reason");
	double coverage = number_field(count, "coverage");
	struct phrase status = phrase("%s", text_field(count, "status"));

	if (json_object_get(count, "margin") && number_field(count, "value") > 0)
		status = phrase("%s ±%.1f%%", status.text,
		                100 * number_field(count, "margin") / number_field(count, "value"));

	/* Rounded down, so that an estimate never claims 100%. */
	if (coverage > 0 && coverage < 1)
		status = phrase("%s, %.1f%% counted", status.text, (int)(coverage * 1000) / 10.0);
	if (*reason)
		status = phrase("%s [%zu]", status.text, footnote_number(footnotes, reason));
	return status;
}

void footnotes_print(FILE *stream, const json_t *footnotes)
{
	for (size_t i = 0; i < json_array_size(footnotes); i++) {
		fprintf(stream, "[%zu] ", i + 1);
		put_safe(text_of(json_array_get(footnotes, i)), stream);
		fputc('\n', stream);
	}
}
