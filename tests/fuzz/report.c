/* A saved report, in every format, alone and merged with a sound one. */
#include "cli/verbs.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct options options = { .format = &format_table, .breakdown = PC_PER_THREAD };
	char *path = as_file(data, size);

	REQUIRE(freopen("/dev/null", "w", stdout));
	for (size_t i = 0; options.format->write_result; options.format = formats[i++]) {
		options.operands = (char *[]){ path, NULL };
		verb_report(&options);
		options.operands = (char *[]){ path, SAMPLE_REPORT, NULL };
		verb_report(&options);
	}
	return 0;
}
