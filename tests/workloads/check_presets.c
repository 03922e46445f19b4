/*
 * Prints each preset that a machine has, as "name weight*type:config[:config1] ...". The type of a
 * raw event that is for every core PMU is "r". Fails if a preset does not encode, or
 * adds unlike units.
 *
 * Usage: check-presets CPU_FOLDER PMU_FOLDER [SITE_FILE], where the folders stand in for sysfs's.
 */
#include <inttypes.h>
#include <linux/perf_event.h>

#include "daemon/events/catalog.h"
#include "daemon/events/cpu_identity.h"
#include "daemon/events/pmu.h"
#include "daemon/events/presets.h"
#include "proto/error.h"

static int failures;

static void print_term(int32_t weight, const struct event_code *code)
{
	if (code->type == PERF_TYPE_RAW && !code->names_pmu)
		printf(" %" PRId32 "*r:%" PRIx64, weight, code->config[0]);
	else
		printf(" %" PRId32 "*%" PRIu32 ":%" PRIx64, weight, code->type, code->config[0]);
	if (code->config[1])
		printf(":%" PRIx64, code->config[1]);
}

static void check(const char *name, const char *kind, const char *formula)
{
	struct preset_sum sum;
	struct event_code codes[PRESET_TERMS_MAX];

	(void)kind, (void)formula;
	int r = preset_expand(name, &sum);
	if (r == -EOPNOTSUPP)
		return;
	if (r == 0)
		r = catalog_resolve_sum(name, &sum, codes);

	printf("%s", name);
	for (size_t i = 0; r == 0 && i < sum.n_terms; i++)
		print_term(sum.terms[i].weight, &codes[i]);
	printf("%s%s\n", r < 0 ? " FAILED: " : "", r < 0 ? pc_error_message() : "");
	failures += r < 0;
}

int main(int argc, char **argv)
{
	if (argc < 3 || pmus_load(argv[2]) < 0 || presets_load(argv[3]) < 0) {
		fprintf(stderr, "%s\n", argc < 3 ? "give two folders" : pc_error_message());
		return EXIT_FAILURE;
	}
	cpu_kinds_load(argv[1]);
	presets_visit(check);
	return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
