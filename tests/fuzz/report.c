/* A saved report, in every format, alone and merged with a sound one. */
#include "cli/verbs.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct options options = { .format = &format_table, .breakdown = PC_PER_THREAD };
	char *path = as_file(data, size);

	REQUIRE(freopen("/dev/null", "w", stdout));
	for (size_t i = 0; options.format; options.format = formats[i++]) {
		if (!options.format->write_result)
			continue;
		options.operands = (char *[]){ path, NULL };
		verb_report(&options);
		options.operands = (char *[]){ path, SAMPLE_REPORT, NULL };
		verb_report(&options);
	}

	/* The page of an analysis, and a sum by name. */
	options = (struct options){ .format = &format_table, .operands = (char *[]){ path, NULL } };
	verb_report(&options);
	options.flat = true;
	verb_report(&options);
	return 0;
}
