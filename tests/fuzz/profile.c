/* A saved profile, in every view. zlib passes on what is not gzipped, so inputs need not be. */
#include "cli/profile/report.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct options options = { .format = &format_table,
		                   .breakdown = PC_PER_THREAD,
		                   .operands = (char *[]){ as_file(data, size), NULL } };

	REQUIRE(freopen("/dev/null", "w", stdout));
	for (size_t i = 0; options.format; options.format = formats[i++])
		require_message(report_profiles(&options));
	for (int by_line = 0; by_line <= 1; by_line++) {
		options.format = &format_table;
		options.lines = by_line;
		options.libraries = !by_line;
		require_message(report_profiles(&options));
	}
	return 0;
}
