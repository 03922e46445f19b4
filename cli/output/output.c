#include "cli/output/output.h"

#include <stdarg.h>

#include "cli/output/document_csv.h"
#include "cli/output/document_table.h"
#include "cli/output/human.h"
#include "libclient/results/document.h"
#include "proto/error.h"

void output_json(const struct output *output, const json_t *value)
{
	bool indented = !output->is_series && isatty(fileno(output->stream));

	json_dumpf(value, output->stream,
	           PC_JSON_FLAGS | (indented ? JSON_INDENT(2) : JSON_COMPACT));
	fputc('\n', output->stream);
}

int output_document(struct output *output, const json_t *document)
{
	if (!document)
		return pc_fail_no_memory();

	if (output->format == FORMAT_JSON)
		output_json(output, document);
	else if (output->format == FORMAT_CSV)
		document_print_csv(output->stream, document, output->documents == 0);
	else
		document_print_table(output->stream, document, output->documents == 0,
		                     output->per_thread);
	output->documents++;

	if (fflush(output->stream) != 0 || ferror(output->stream))
		return pc_fail(-EIO, "cannot write the results: %m");
	return 0;
}

void say(const char *format, ...)
{
	char text[2 * PC_MESSAGE_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);

	fputs("pcctl: ", stderr);
	put_safe(text, stderr);
	fputc('\n', stderr);
	fflush(stderr);
}
