#include "cli/profile/report.h"
#include "cli/result_files.h"
#include "cli/verbs.h"
#include "libclient/results/merge.h"

int verb_report(const struct options *options)
{
	struct output output = options_output(options, stdout);
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_results inputs;

	if (!options->format->write_result || file_is_profile(options->operands[0]))
		return report_profiles(options);

	int r = result_files_load(options->operands, &arena, &inputs);
	if (r != 0)
		return r;

	struct pc_result *result = inputs.items[0];
	if (inputs.size > 1 && (r = pc_results_merge(inputs, &result)) < 0)
		return r;
	return output_result(&output, result);
}
