/*
 * Encodes every preset that has a formula for the CPU model in LIBPFM_FORCE_PMU, and prints it as
 * "name weight*type:config ...". Fails if any does not encode.
 */
#include <inttypes.h>
#include <string.h>

#include "daemon/events/catalog.h"
#include "daemon/events/native.h"
#include "daemon/events/presets.h"
#include "proto/error.h"

static int failures;

static void check(const char *name, const char *kind, const char *formula)
{
	struct preset_sum sum;
	struct event_code code = { 0 };

	(void)kind, (void)formula;
	int r = preset_expand(name, &sum);
	if (r == -EOPNOTSUPP)
		return;

	printf("%s", name);
	for (size_t i = 0; r == 0 && i < sum.n_terms; i++)
		if ((r = catalog_resolve(sum.terms[i].name, &code)) == 0)
			printf(" %" PRIu32 "*%" PRIu32 ":%" PRIx64, sum.terms[i].weight, code.type,
			       code.config[0]);
	printf("%s%s\n", r < 0 ? " FAILED: " : "", r < 0 ? pc_error_message() : "");
	failures += r < 0;
}

int main(void)
{
	const char *model = getenv("LIBPFM_FORCE_PMU");

	if (!model || strcmp(native_model(), model) != 0 || presets_load(NULL) < 0) {
		printf("libpfm4 has no such model, or the presets do not load: %s\n",
		       pc_error_message());
		return EXIT_FAILURE;
	}
	presets_visit(check);
	return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
