#include "cli/options.h"

#include <ctype.h>
#include <getopt.h>
#include <string.h>

#include "cli/option_table.h"
#include "cli/option_values.h"
#include "cli/perf_options.h"
#include "proto/error.h"
#include "proto/text.h"

/* Succeeds for an option of perf's that asks for what is done anyway. */
static int take_unknown(int key, char **argv, int optind_before)
{
	/* In the middle of a word such as -iv, optind has not moved on. */
	bool is_long = optind > optind_before && strncmp(argv[optind - 1], "--", 2) == 0;
	struct phrase option = is_long ? phrase("%s", argv[optind - 1]) : phrase("-%c", optopt);

	if (key == ':')
		return pc_fail(-EINVAL, "option '%s' needs a value", pc_quote(option.text).text);

	const char *advice = perf_option_advice(argv[0], option.text);
	if (advice && !*advice)
		return 0;
	return pc_fail(-EINVAL, "'pcctl %s' has no option '%s'%s%s", argv[0],
	               pc_quote(option.text).text, advice ? "; " : "", advice ? advice : "");
}

static int argument_rule(const struct known_option *option)
{
	if (!option->argument)
		return no_argument;
	return *option->argument == '[' ? optional_argument : required_argument;
}

/*
 * These would take an abbreviation such as --js or --int away from an option that scripts know it
 * by. So getopt hears of each only if it is there in full.
 */
static bool is_offered(const struct known_option *option, char **argv)
{
	static const char never_abbreviated[] =
		" append interval-count interval-print json-output timeout ";
	size_t length = strlen(option->name);

	if (!option_is_listed(never_abbreviated, option->name))
		return true;
	for (; *argv; argv++)
		if (strncmp(*argv, "--", 2) == 0 && strcspn(*argv + 2, "=") == length &&
		    strncmp(*argv + 2, option->name, length) == 0)
			return true;
	return false;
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
	char letters[2 * OPTIONS_MAX + 2], *end = stpcpy(letters, takes_command ? "+:" : ":");

	option_table_list(accepted, list);
	for (const struct known_option *option = list; option->name; option++) {
		if (is_offered(option, argv))
			*next++ = (struct option){ option->name, argument_rule(option), NULL,
				                   option->key };
		if (option->key <= CHAR_MAX) {
			*end++ = (char)option->key;
			end = stpcpy(end, option->argument ? ":" : "");
		}
	}

	options->format = &format_table;
	options->session.size = sizeof(options->session);
	options->session.metrics = getenv("PC_METRICS");
	for (int key, before = optind;
	     (key = getopt_long(argc, argv, letters, long_options, NULL)) != -1; before = optind) {
		char *argument = key == OPTION_JOB ? take_job_id(argv, takes_command) : optarg;
		int r = key == '?' || key == ':' ? take_unknown(key, argv, before)
		                                 : option_apply(options, key, argument);

		if (r < 0)
			return r;
	}
	options->operands = argv + optind;
	options->n_operands = (size_t)(argc - optind);

	int r = option_conclude(options);
	if (r < 0)
		return r;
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
		                .quotes_private_sources = options->lines,
		                .regions = { options->flat, options->full, options->sort,
		                             options->filter, options->fold_percent } };
}
