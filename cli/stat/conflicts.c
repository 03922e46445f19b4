#include "cli/stat/conflicts.h"

#include <string.h>

#include "proto/error.h"

static int check_breakdown(const struct options *options)
{
	bool on_tasks = options->session.target <= PC_TARGET_THREAD;

	if (options->breakdown && options->repeats > 1)
		return pc_fail(-EINVAL, "-r gives only totals; drop --per-thread or --per-cpu");
	if (options->breakdown == PC_PER_CPU && on_tasks)
		return pc_fail(-EINVAL, "--per-cpu needs -a, -C or -G, and so does -A");
	if (options->breakdown == PC_PER_THREAD && !on_tasks)
		return pc_fail(-EINVAL, "--per-thread is for processes; use --per-cpu");
	return 0;
}

/* As in sched:sched_switch. No modifier is that long, and vendors' names are in capitals. */
static bool names_tracepoint(const char *events)
{
	for (const char *colon = events; colon && (colon = strchr(colon, ':')); colon++)
		if (strspn(colon + 1, "abcdefghijklmnopqrstuvwxyz_") > strlen("ukppp"))
			return true;
	return false;
}

static int check_output(const struct options *options)
{
	bool is_perfs = format_is_perfs(options->format);

	if (options->output_path && options->log_fd)
		return pc_fail(-EINVAL, "give only one of -o and --log-fd");
	if (options->wants_plain_numbers && options->format == &format_table)
		return pc_fail(-EINVAL, "the table always groups digits; use -x, or --csv");
	if (is_perfs && options->regions)
		return pc_fail(-EINVAL, "perf's formats have no regions; use --csv or --json");
	/* Otherwise perf's option of this name would be taken for ours, and filter no event. */
	if (options->filter && strpbrk(options->filter, "=<>~&") &&
	    names_tracepoint(options->session.events))
		return pc_fail(-EINVAL, "--filter chooses regions, and pcd filters no tracepoint; "
		                        "narrow the target with -p or -G");
	return 0;
}

static bool is_verb_of_perf_stat(const char *word)
{
	return strcmp(word, "record") == 0 || strcmp(word, "report") == 0;
}

int stat_check_options(const struct options *options)
{
	if (!options->n_operands && !options->has_target)
		return pc_fail(-EINVAL,
		               "'pcctl stat' needs a command, or a target such as -p PID or "
		               "-a; see 'pcctl stat --help'");
	if (!options->n_operands && (options->repeats > 1 || options->regions))
		return pc_fail(-EINVAL, "%s needs a command",
		               options->regions ? "--regions" : "-r");
	/* The word before the first operand is "--", or an option, or the verb. */
	if (options->n_operands && is_verb_of_perf_stat(*options->operands) &&
	    strcmp(options->operands[-1], "stat") == 0)
		return pc_fail(-EINVAL,
		               "save with 'pcctl stat -o FILE.json', and print with 'pcctl report "
		               "FILE.json'; to count a program named %s, put -- before it",
		               *options->operands);
	if (options->iterations && !options->interval_ms)
		return pc_fail(-EINVAL, "--interval-count needs -I");

	int r = check_breakdown(options);
	return r < 0 ? r : check_output(options);
}
