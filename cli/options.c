#include "cli/options.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "cli/output/human.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	OPTIONS_MAX = 64,
};

enum {
	OPTION_NAME = CHAR_MAX + 1,
	OPTION_TREE,
	OPTION_RESET,
	OPTION_PER_THREAD,
	OPTION_PER_CPU,
	OPTION_ALL,
	OPTION_JOB,
	OPTION_USER,
	OPTION_LISTEN,
	OPTION_WATCH,
	OPTION_TLS_CERT,
	OPTION_TLS_KEY,
	OPTION_TLS_CLIENT_CA,
	OPTION_TOKEN_FILE,
	OPTION_SORT,
	OPTION_PEAK,
	OPTION_REGIONS,
	OPTION_LABEL,
	OPTION_FLAT,
	OPTION_FULL,
	OPTION_FILTER,
	OPTION_FOLD,
	OPTION_FAIL_ABOVE,
	OPTION_FORMAT, /* and one more for each further format */
};

static const struct known_option {
	const char *name; /* "VERB:NAME" if that verb gives the option a meaning of its own */
	int key;
	const char *argument;
	const char *help;
} known[] = {
	{ "event", 'e', "EVENTS", "what to count, as in cycles:u,{a,b}; default: $PC_EVENTS" },
	{ "record:event", 'e', "EVENT",
	  "what triggers samples; default: cycles, or else cpu-clock" },
	{ "metric", 'M', "METRICS",
	  "as in topdown,memory or 'NAME = FORMULA'; default: $PC_METRICS" },
	{ "name", OPTION_NAME, "NAME", "a name to use in place of the id" },
	{ "pid", 'p', "PID[,PID...]", "count processes, and the children they start" },
	{ "record:pid", 'p', "PID", "sample a process, and the children it starts" },
	{ "tree", OPTION_TREE, NULL, "with -p, also the descendants that are already running" },
	{ "tid", 't', "TID", "count one thread" },
	{ "cgroup", 'G', "CGROUP", "count a cgroup and those beneath it" },
	{ "cpu", 'C', "CPUS", "count CPUs, as in 0-3,8" },
	{ "all-cpus", 'a', NULL, "count the whole machine" },
	{ "job", OPTION_JOB, "[ID]", "a batch job; default: the one that this runs in" },
	{ "watches:job", OPTION_JOB, "[ID]", "whose end ends the pause; default: $SLURM_JOB_ID" },
	{ "report:job", OPTION_JOB, "[ID]",
	  "a job's records, by default this job's; operands are their folders" },
	{ "jobs:job", OPTION_JOB, "ID", "a finished job's records; operands are their folders" },
	{ "interval", 'I', "MS", "report on each interval of MS milliseconds" },
	{ "repeat", 'r', "N", "run N times; print the mean and standard deviation" },
	{ "frequency", 'F', "HZ", "samples a second for each running thread; default: 1000" },
	{ "regions", OPTION_REGIONS, "LIST", "find regions by itself, in openmp, mpi and kokkos" },
	{ "analyze:regions", OPTION_REGIONS, "LIST",
	  "time the regions of openmp, mpi, kokkos or none; default: openmp" },
	{ "output", 'o', "FILE", "a file or a folder; %r %p %h %j are rank, pid, host and job" },
	{ "label", OPTION_LABEL, "TEXT", "mark the results, to tell the runs of a sweep apart" },
	{ "reset", OPTION_RESET, NULL, "then count from zero again" },
	{ "per-thread", OPTION_PER_THREAD, NULL, "also show each thread" },
	{ "start:per-thread", OPTION_PER_THREAD, NULL, "keep the counts of later threads apart" },
	{ "report:per-thread", OPTION_PER_THREAD, NULL, "also show each thread, or each rank" },
	{ "per-cpu", OPTION_PER_CPU, NULL, "also show each CPU" },
	{ "flat", OPTION_FLAT, NULL, "sum regions by name, wherever they were called" },
	{ "full", OPTION_FULL, NULL, "show every value of every region and interval" },
	{ "regions:sort", OPTION_SORT, "COLUMN",
	  "order regions by time, self, calls, imbalance, name, or an event or metric" },
	{ "filter", OPTION_FILTER, "PATTERN", "show only the regions whose names hold PATTERN" },
	{ "fold", OPTION_FOLD, "PERCENT",
	  "fold away regions under this share of the run; default: 1" },
	{ "diff:filter", OPTION_FILTER, "PATTERN",
	  "only the regions, functions, events and metrics with PATTERN" },
	{ "diff:full", OPTION_FULL, NULL, "show every value, and not only the largest changes" },
	{ "fail-above", OPTION_FAIL_ABOVE, "PERCENT",
	  "exit with 1 if B is worse by more than that" },
	{ "all", OPTION_ALL, NULL, "also show what you cannot count, and why" },
	{ "stop:all", OPTION_ALL, NULL, "print and end all of your sessions" },
	{ "user", OPTION_USER, "USER", "who owns the job; default: $SLURM_JOB_UID" },
	{ "listen", OPTION_LISTEN, "ADDR:PORT",
	  "serve /metrics over HTTP, by default to all who can connect" },
	{ "export:output", 'o', "FILE", "replace FILE in one step, as for node_exporter" },
	{ "watch", OPTION_WATCH, "NAMES", "export only these watches" },
	{ "tls-cert", OPTION_TLS_CERT, "FILE", "serve HTTPS, with this certificate and its chain" },
	{ "tls-key", OPTION_TLS_KEY, "FILE", "its key; default: in the certificate's file" },
	{ "tls-client-ca", OPTION_TLS_CLIENT_CA, "FILE",
	  "admit only clients with a certificate from this authority" },
	{ "token-file", OPTION_TOKEN_FILE, "FILE",
	  "admit only clients that send this bearer token" },
	{ "sort", OPTION_SORT, "COLUMN", "name, an event, ipc or coverage" },
	{ "batch", 'b', NULL, "print one table after another, as when piped" },
	{ "iterations", 'n', "N", "stop after N intervals" },
	{ "run:verbose", 'v', NULL, "say why each refused perf_event_open was refused" },
	{ "peak", OPTION_PEAK, NULL, "instead, measure and keep the peak FLOP rate and bandwidth" },
};

/* Lists the options that a verb takes, up to one with no name. */
static void list_options(const char *accepted, struct known_option list[OPTIONS_MAX])
{
	for (size_t i = 0; i < PC_LENGTH(known); i++) {
		struct known_option option = known[i];
		const char *colon = strchr(option.name, ':');

		option.name = colon ? colon + 1 : option.name;
		if (strstr(accepted, phrase(" %s ", known[i].name).text))
			*list++ = option;
	}
	for (int i = 0; formats[i]; i++)
		if (strstr(accepted,
		           phrase(" %s ", formats[i]->write_listing ? "formats" : formats[i]->name)
		                   .text))
			*list++ = (struct known_option){ formats[i]->name, OPTION_FORMAT + i, NULL,
				                         formats[i]->help };
	*list++ = (struct known_option){ "help", 'h', NULL, "print this help" };
	*list = (struct known_option){ 0 };
}

void options_print_help(const char *accepted)
{
	struct known_option list[OPTIONS_MAX];

	list_options(accepted, list);
	for (const struct known_option *option = list; option->name; option++) {
		struct phrase letter =
			option->key <= CHAR_MAX ? phrase("-%c,", option->key) : phrase(" ");

		printf("  %-3s --%-18s %s\n", letter.text,
		       phrase("%s %s", option->name, option->argument ? option->argument : "").text,
		       option->help);
	}
}

static int parse_number(char *text, int key, uint64_t least, uint64_t most, uint64_t *ret)
{
	if (pc_text_to_number(pc_text_trim(text), most, ret) && *ret >= least)
		return 0;
	return pc_fail(-EINVAL,
	               "-%c takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", key,
	               least, most, pc_quote(text).text);
}

static int parse_percent(char *text, const char *option, struct pc_amount *ret)
{
	char *end;
	double percent = strtod(text = pc_text_trim(text), &end);

	if (end == text || end[strspn(end, " %")] || !(percent >= 0 && percent <= 1e9))
		return pc_fail(-EINVAL, "--%s takes a percentage such as 5 or 0.5, not '%s'",
		               option, pc_quote(text).text);
	*ret = pc_real(percent);
	return 0;
}

static int add_events(struct options *options, char *list)
{
	size_t used = strlen(options->events), room = sizeof(options->events) - used;

	if (!*pc_text_trim(list))
		return pc_fail(-EINVAL, "-e names no event; 'pcctl events' lists them");
	if ((size_t)snprintf(options->events + used, room, "%s%s", used ? "," : "", list) >= room)
		return pc_fail(-EINVAL, "the event list is too long; the limit is %d characters",
		               PC_EVENT_LIST_MAX);
	options->session.events = options->events;
	return 0;
}

static int add_metrics(struct options *options, char *list)
{
	size_t used = strlen(options->metrics), room = sizeof(options->metrics) - used;

	if (!list[strspn(list, ", \t\r\n")])
		return pc_fail(-EINVAL, "-M names no metric; 'pcctl events metric' lists them");
	if ((size_t)snprintf(options->metrics + used, room, "%s%s", used ? "; " : "", list) >= room)
		return pc_fail(-EINVAL,
		               "the list of metrics is too long; the limit is %d characters",
		               PC_METRIC_LIST_MAX);
	options->session.metrics = options->metrics;
	return 0;
}

static int add_watches(struct options *options, char *list)
{
	size_t used = strlen(options->watches), room = sizeof(options->watches) - used;

	if (!list[strspn(list, ", \t\r\n")])
		return pc_fail(-EINVAL, "--watch names no watch; 'pcctl watches' lists them");
	if ((size_t)snprintf(options->watches + used, room, "%s,", list) >= room)
		return pc_fail(-EINVAL, "the list of watches is too long");
	return 0;
}

/* Spaces and newlines separate too, so that -p "$(pgrep solver)" works. */
static int add_pids(struct options *options, int key, char *list)
{
	static const char separators[] = ", \t\r\n";
	size_t before = options->session.n_pids;
	char *rest;

	for (char *word = strtok_r(list, separators, &rest); word;
	     word = strtok_r(NULL, separators, &rest)) {
		uint64_t pid;

		if (!pc_text_to_number(word, INT_MAX, &pid) || !pid)
			return pc_fail(-EINVAL, "-%c takes a numeric id, not '%s'", key,
			               pc_quote(word).text);
		if (options->session.n_pids == PC_PIDS_MAX)
			return pc_fail(-EINVAL, "a session takes at most %d processes",
			               PC_PIDS_MAX);
		options->pids[options->session.n_pids++] = (pid_t)pid;
	}
	options->session.pids = options->pids;
	return options->session.n_pids > before ? 0 : pc_fail(-EINVAL, "-%c was given no id", key);
}

static int set_target(struct options *options, enum pc_target target)
{
	bool adds_processes = target == PC_TARGET_PROCESS && options->session.target == target;

	if (options->has_target && !adds_processes)
		return pc_fail(
			-EINVAL,
			"a session has one target; give only one of -p, -t, -G, --job, -C and -a");
	options->has_target = true;
	options->session.target = target;
	return 0;
}

static int set_format(struct options *options, const struct format *format)
{
	if (options->format != &format_table && options->format != format)
		return pc_fail(-EINVAL, "give only one of the formats, such as --json and --csv");
	options->format = format;
	return 0;
}

static int set_breakdown(struct options *options, enum pc_breakdown breakdown)
{
	if (options->breakdown && options->breakdown != breakdown)
		return pc_fail(-EINVAL, "give only one of --per-thread and --per-cpu");
	options->breakdown = breakdown;
	return 0;
}

/* Where an option's text is kept as it was given. NULL for any other option. */
static const char **place_of_text(struct options *options, int key)
{
	switch (key) {
	case 'o':
		return &options->output_path;
	case OPTION_LISTEN:
		return &options->listen;
	case OPTION_TLS_CERT:
		return &options->tls_cert;
	case OPTION_TLS_KEY:
		return &options->tls_key;
	case OPTION_TLS_CLIENT_CA:
		return &options->tls_client_ca;
	case OPTION_TOKEN_FILE:
		return &options->token_file;
	default:
		return NULL;
	}
}

static int apply(struct options *options, int key, char *argument)
{
	const char **text = place_of_text(options, key);
	int r;

	if (text) {
		*text = argument;
		return 0;
	}
	if (key >= OPTION_FORMAT)
		return set_format(options, formats[key - OPTION_FORMAT]);

	switch (key) {
	case 'e':
		return add_events(options, argument);
	case 'M':
		return add_metrics(options, argument);
	case 'p':
	case 't':
		r = set_target(options, key == 'p' ? PC_TARGET_PROCESS : PC_TARGET_THREAD);
		return r < 0 ? r : add_pids(options, key, argument);
	case 'G':
		options->session.cgroup = pc_text_trim(argument);
		return set_target(options, PC_TARGET_CGROUP);
	case 'C':
		options->session.cpus = argument;
		return set_target(options, PC_TARGET_CPUS);
	case 'a':
		return set_target(options, PC_TARGET_MACHINE);
	case OPTION_JOB:
		options->session.job = argument ? pc_text_trim(argument) : "";
		return set_target(options, PC_TARGET_JOB);
	case 'n':
		return parse_number(argument, key, 1, UINT32_MAX, &options->iterations);
	case 'I':
		return parse_number(argument, key, 10, 86400000, &options->interval_ms);
	case 'r':
		return parse_number(argument, key, 1, 100000, &options->repeats);
	case OPTION_PER_THREAD:
		return set_breakdown(options, PC_PER_THREAD);
	case OPTION_PER_CPU:
		return set_breakdown(options, PC_PER_CPU);
	case 'F':
		return parse_number(argument, key, 1, UINT32_MAX, &options->rate);
	case OPTION_TREE:
		options->session.flags |= PC_SESSION_TREE;
		return 0;
	case OPTION_USER:
		options->user = pc_text_trim(argument);
		return 0;
	case OPTION_WATCH:
		return add_watches(options, argument);
	case OPTION_SORT:
		options->sort = pc_text_trim(argument);
		return 0;
	case OPTION_REGIONS:
		options->regions = pc_text_trim(argument);
		return 0;
	case OPTION_LABEL:
		options->label = pc_text_trim(argument);
		return 0;
	case OPTION_FILTER:
		options->filter = pc_text_trim(argument);
		return 0;
	case OPTION_FOLD:
		return parse_percent(argument, "fold", &options->fold_percent);
	case OPTION_FAIL_ABOVE:
		return parse_percent(argument, "fail-above", &options->fail_above_percent);
	case OPTION_NAME:
		options->session.name = pc_text_trim(argument);
		return 0;
	default:
		options->reset |= key == OPTION_RESET;
		options->all |= key == OPTION_ALL;
		options->flat |= key == OPTION_FLAT;
		options->full |= key == OPTION_FULL;
		options->peak |= key == OPTION_PEAK;
		options->batch |= key == 'b';
		options->verbose |= key == 'v';
		options->help |= key == 'h';
		return 0;
	}
}

static int fail_unknown(int key, char **argv)
{
	struct phrase option =
		optopt > 0 && optopt <= CHAR_MAX && strncmp(argv[optind - 1], "--", 2) != 0
			? phrase("-%c", optopt)
			: phrase("%s", argv[optind - 1]);

	if (key == ':')
		return pc_fail(-EINVAL, "option '%s' needs a value", pc_quote(option.text).text);
	return pc_fail(-EINVAL, "'pcctl %s' has no option '%s'", argv[0],
	               pc_quote(option.text).text);
}

static int argument_rule(const struct known_option *option)
{
	if (!option->argument)
		return no_argument;
	return *option->argument == '[' ? optional_argument : required_argument;
}

/* getopt takes an optional value only after "=". Before a command, a separate one must be a number.
 */
static char *take_job_id(char **argv, bool takes_command)
{
	const char *next = argv[optind];

	if (optarg || !next || *next == '-' || (takes_command && !isdigit((unsigned char)*next)))
		return optarg;
	return argv[optind++];
}

int options_parse(int argc, char **argv, const char *accepted, bool takes_command,
                  struct options *options)
{
	struct known_option list[OPTIONS_MAX];
	struct option long_options[OPTIONS_MAX] = { 0 }, *next = long_options;
	struct phrase letters = phrase("%s:", takes_command ? "+" : "");

	list_options(accepted, list);
	for (const struct known_option *option = list; option->name; option++) {
		*next++ = (struct option){ option->name, argument_rule(option), NULL, option->key };
		if (option->key <= CHAR_MAX)
			letters = phrase("%s%c%s", letters.text, option->key,
			                 option->argument ? ":" : "");
	}

	options->format = &format_table;
	options->session.size = sizeof(options->session);
	options->session.metrics = getenv("PC_METRICS");
	for (int key; (key = getopt_long(argc, argv, letters.text, long_options, NULL)) != -1;) {
		char *argument = key == OPTION_JOB ? take_job_id(argv, takes_command) : optarg;
		int r = key == '?' || key == ':' ? fail_unknown(key, argv)
		                                 : apply(options, key, argument);

		if (r < 0)
			return r;
	}
	options->operands = argv + optind;
	options->n_operands = (size_t)(argc - optind);

	if ((options->session.flags & PC_SESSION_TREE) &&
	    (options->session.target != PC_TARGET_PROCESS ||
	     (takes_command && !options->has_target)))
		return pc_fail(
			-EINVAL,
			"--tree is for processes that are already running; name them with -p");
	if (options->interval_ms && (options->reset || options->repeats))
		return pc_fail(-EINVAL, "-I cannot be combined with %s",
		               options->reset ? "--reset" : "-r");
	return 0;
}

struct output options_output(const struct options *options, FILE *stream)
{
	return (struct output){ .stream = stream,
		                .format = options->format,
		                .is_series = options->interval_ms != 0,
		                .per_thread = options->breakdown != PC_IN_TOTAL,
		                .regions = { options->flat, options->full, options->sort,
		                             options->filter, options->fold_percent } };
}
