#include "cli/option_values.h"

#include <inttypes.h>
#include <string.h>

#include "cli/option_table.h"
#include "proto/error.h"
#include "proto/text.h"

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

int option_apply(struct options *options, int key, char *argument)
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
