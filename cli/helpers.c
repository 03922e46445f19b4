#include "cli/helpers.h"

#include <string.h>

#include "cli/own_programs.h"
#include "cli/profile/report.h"
#include "cli/verbs.h"
#include "proto/error.h"
#include "proto/text.h"

static char **arguments;

int helpers_init(int argc, char **argv)
{
	if (*THIS_HELPER)
		own_programs_set_pcctl(argv[0]);

	if (!(arguments = calloc((size_t)argc + 1, sizeof(*arguments))))
		return pc_fail_no_memory();
	for (int i = 1; i < argc; i++)
		if (!(arguments[i] = strdup(argv[i])))
			return pc_fail_no_memory();
	return 0;
}

/* Returns only if it fails. */
static int exec_helper(const char *name)
{
	PC_AUTO(free) char *helper = NULL;

	if (strcmp(name, THIS_HELPER) == 0)
		return pc_fail(-ENOEXEC, "pcctl-%s was built without its verb; rebuild it", name);
	int r = own_programs_find(phrase("../lib/pcd/pcctl-%s", name).text,
	                          "install all of pcd's files", &helper);
	if (r != 0)
		return r;

	arguments[0] = (char *)own_programs_pcctl();
	execv(helper, arguments);
	return pc_fail(pc_errno(), "cannot run %s: %m; install pcd again", pc_quote(helper).text);
}

/*
 * With this definition at hand, the linker takes neither the real one from the archive nor the
 * libraries that it calls. The helper is given the real one directly, and that wins.
 */
#define RUNS_IN_HELPER(function, name)                                    \
	__attribute__((weak)) int function(const struct options *options) \
	{                                                                 \
		(void)options;                                            \
		return exec_helper(name);                                 \
	}

RUNS_IN_HELPER(verb_export, "export")
RUNS_IN_HELPER(verb_analyze, "record")
RUNS_IN_HELPER(verb_record, "record")
RUNS_IN_HELPER(report_profiles, "report")
RUNS_IN_HELPER(verb_diff, "report")
RUNS_IN_HELPER(verb_top, "top")
