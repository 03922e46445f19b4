/* A saved profile, in every view. zlib passes on what is not gzipped, so inputs need not be. */
#include "cli/profile/report.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct options options = { .breakdown = PCD__READ_REQUEST__BREAKDOWN__PER_THREAD,
		                   .operands = (char *[]){ as_file(data, size), NULL } };

	REQUIRE(freopen("/dev/null", "w", stdout));
	for (options.format = FORMAT_TABLE; options.format <= FORMAT_SVG; options.format++)
		require_message(report_profiles(&options));
	return 0;
}
