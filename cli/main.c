#include <string.h>

#include "cli/command.h"
#include "cli/helpers.h"
#include "cli/verbs.h"
#include "libclient/support/host_process.h"
#include "proto/error.h"
#include "proto/standard_fds.h"
#include "proto/text.h"

#define TARGETS " pid tree tid cgroup job cpu all-cpus "
#define FORMATS " formats "
#define PERF_STAT                                                                             \
	" metrics detailed topdown td-level uid interval-print interval-count delay timeout " \
	"append "                                                                             \
	"log-fd field-separator json-output no-big-num no-aggr "
#define REGION_VIEW " flat full regions:sort filter fold "
#define SAMPLE_TYPE " sample-index sample_index "

bool pc_host_is_pcctl = true;

static const struct verb {
	const char *name;
	const char *operands;
	const char *summary;
	const char *options;
	int (*run)(const struct options *options);
	size_t least_operands, most_operands;
	bool takes_command;
} verbs[] = {
	{ "stat", " [[--] COMMAND [ARGUMENT]...]",
	  "Count a command and its children, or a target until Ctrl-C",
	  " event metric skip-missing interval repeat regions output label per-thread "
	  "per-cpu" REGION_VIEW TARGETS FORMATS PERF_STAT,
	  verb_stat, 0, SIZE_MAX, true },
	{ "analyze", " [--] COMMAND [ARGUMENT]...",
	  "Run a command, and say on one page what makes it slow",
	  " analyze:regions output label" FORMATS, verb_analyze, 1, SIZE_MAX, true },
	{ "run", " [--] COMMAND [ARGUMENT]...",
	  "Run perf, a PAPI program or the like, and have pcd open its events", " run:verbose ",
	  verb_run, 1, SIZE_MAX, true },
	{ "start", "", "Start a session, by default on this shell, and print its id",
	  " event metric skip-missing name start:per-thread" TARGETS, verb_start, 0, 0, false },
	{ "read", " [ID|NAME]", "Print a session's values, or a job's totals",
	  " job reset interval per-thread per-cpu" REGION_VIEW FORMATS, verb_read, 0, 1, false },
	{ "stop", " [ID|NAME]", "Print a session's final values, and end it",
	  " stop:all per-thread per-cpu" REGION_VIEW FORMATS, verb_stop, 0, 1, false },
	{ "list", "", "List your sessions", FORMATS, verb_list, 0, 0, false },
	{ "events", " [PATTERN]", "List the events that you can count", " all" FORMATS, verb_events,
	  0, 1, false },
	{ "info", "", "Describe this machine, the daemon and your rights", FORMATS, verb_info, 0, 0,
	  false },
	{ "validate", "", "Check the counters against work of known size", " peak" FORMATS,
	  verb_validate, 0, 0, false },
	{ "record", " [[--] COMMAND [ARGUMENT]...]",
	  "Sample a command, process or thread, to see which functions do the work",
	  " record:event frequency count callers call-graph output quiet record:pid record:tid ",
	  verb_record, 0, SIZE_MAX, true },
	{ "report", " [FILE|FOLDER]...",
	  "Print a saved report or profile, or merge those of many ranks or nodes",
	  " report:job report:per-thread input lines libraries no-inline folded svg html flat "
	  "report:full "
	  "regions:sort report:filter fold" SAMPLE_TYPE FORMATS,
	  verb_report, 0, SIZE_MAX, false },
	{ "diff", " A B", "Compare two results or two profiles, and say which changes are real",
	  " fail-above flat diff:full diff:filter" SAMPLE_TYPE FORMATS, verb_diff, 2, 2, false },
	{ "top", " [jobs|cgroups|cpus]", "Show live rates of what the watches count",
	  " interval sort batch iterations ", verb_top, 0, 1, false },
	{ "watches", " [pause|resume [ID]]",
	  "List the watches, or as root free the counters for a job", " watches:job" FORMATS,
	  verb_watches, 0, 2, false },
	{ "export", "", "Print the watches' totals for Prometheus, or serve them",
	  " listen watch export:output tls-cert tls-key tls-client-ca token-file ", verb_export, 0,
	  0, false },
	{ "jobs", " [ID] [FOLDER]...", "List the records of finished batch jobs",
	  " jobs:job" FORMATS, verb_jobs, 0, SIZE_MAX, false },
	{ "job", " begin ID|end ID|sweep", "As root, say who owns a batch job, or write its record",
	  " user" FORMATS, verb_job, 1, 2, false },
};

static void print_overview(FILE *stream)
{
	fputs("Usage: pcctl VERB [OPTION]...\n"
	      "Count CPU events through pcd, with no privilege.\n\n",
	      stream);
	for (const struct verb *verb = verbs; verb < verbs + PC_LENGTH(verbs); verb++)
		fprintf(stream, "  %-10s%s\n", verb->name, verb->summary);
	fputs("\nFor example: pcctl stat -e instructions,cycles -- ./program\n"
	      "'pcctl VERB --help' lists a verb's options. PC_SOCKET names the daemon's socket.\n",
	      stream);
}

static int parse(const struct verb *verb, int argc, char **argv, struct options *options)
{
	int r = options_parse(argc, argv, verb->options, verb->takes_command, options);

	if (r < 0 || options->help)
		return r;
	if (options->n_operands < verb->least_operands)
		return pc_fail(-EINVAL, "'pcctl %s' needs%s", verb->name, verb->operands);
	if (options->n_operands > verb->most_operands)
		return pc_fail(-EINVAL, "unexpected argument '%s'",
		               pc_quote(options->operands[verb->most_operands]).text);
	return 0;
}

static int fail(const struct verb *verb)
{
	say("%s", pc_last_error());
	if (verb->run == verb_diff)
		return EXIT_CANNOT_COMPARE;
	return verb->takes_command ? EXIT_OWN_FAILURE : EXIT_FAILURE;
}

static int run(const struct verb *verb, int argc, char **argv)
{
	static struct options options;

	if (helpers_init(argc, argv) < 0)
		return fail(verb);
	if (parse(verb, argc - 1, argv + 1, &options) < 0) {
		say("%s; see 'pcctl %s --help'", pc_last_error(), verb->name);
		return verb->takes_command ? EXIT_OWN_FAILURE : EXIT_USAGE;
	}
	if (options.help) {
		printf("Usage: pcctl %s [OPTION]...%s\n%s.\n\n", verb->name, verb->operands,
		       verb->summary);
		options_print_help(verb->options);
		return EXIT_SUCCESS;
	}

	int status = verb->run(&options);
	command_await_other_ranks();
	if (status == EXIT_SUCCESS)
		status = output_finish(stdout);
	return status < 0 ? fail(verb) : status;
}

int main(int argc, char **argv)
{
	pc_reserve_standard_fds();
	/* Whole lines, so that the reports of parallel ranks do not mix within one. */
	setvbuf(stderr, NULL, _IOLBF, 0);

	if (argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
	    strcmp(argv[1], "help") == 0) {
		print_overview(stdout);
		return EXIT_SUCCESS;
	}
	if (strcmp(argv[1], "--version") == 0) {
		puts("pcctl " PC_VERSION);
		return EXIT_SUCCESS;
	}

	const char *name = strcasecmp(argv[1], "analyse") == 0 ? "analyze" : argv[1];
	for (const struct verb *verb = verbs; verb < verbs + PC_LENGTH(verbs); verb++)
		if (strcasecmp(name, verb->name) == 0)
			return run(verb, argc, argv);
	say("unknown verb '%s'; see 'pcctl --help'", pc_quote(argv[1]).text);
	return EXIT_USAGE;
}
