#include "cli/option_values.h"

#include <inttypes.h>
#include <string.h>

#include "cli/option_table.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	DAY_MS = 86400000,
};

static int parse_number(char *text, const char *option, uint64_t least, uint64_t most,
                        uint64_t *ret)
{
	if (pc_text_to_number(pc_text_trim(text), most, ret) && *ret >= least)
		return 0;
	return pc_fail(-EINVAL, "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
	               option, least, most, pc_quote(text).text);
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

static int add_metrics(struct options *options, const char *list)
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

static int fail_second_target(void)
{
	return pc_fail(
		-EINVAL,
		"a session has one target; give only one of -p, -t, -u, -G, --job, -C and -a");
}

static int set_target(struct options *options, enum pc_target target)
{
	enum pc_target earlier = options->session.target;
	bool adds_processes =
		target == PC_TARGET_PROCESS && earlier == target && !options->counted_user;

	if (options->has_target && ((earlier == PC_TARGET_CGROUP && target == PC_TARGET_CPUS) ||
	                            (earlier == PC_TARGET_CPUS && target == PC_TARGET_CGROUP)))
		return pc_fail(-EINVAL, "a session has one target, and a cgroup is counted on all "
		                        "CPUs; drop -C, and get a row for each CPU with --per-cpu");
	if (options->has_target && !adds_processes)
		return fail_second_target();
	options->has_target = true;
	options->session.target = target;
	return 0;
}

/* perf takes a cgroup for each event, so its users repeat the one that they mean. */
static int set_cgroup(struct options *options, char *list)
{
	size_t length = strcspn(list, ",");
	const char *rest = list + length, *earlier = options->session.cgroup;

	while (*rest == ',' && strncmp(rest + 1, list, length) == 0)
		rest += 1 + length;
	if (!*rest)
		list[length] = '\0';
	if (earlier && strcmp(earlier, list) == 0)
		return 0;
	options->session.cgroup = list;
	return set_target(options, PC_TARGET_CGROUP);
}

static int set_user(struct options *options, const char *user)
{
	int r = options->has_target ? fail_second_target() : set_target(options, PC_TARGET_PROCESS);

	options->counted_user = user;
	return r;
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
	case 'i':
		return &options->input_path;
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

static int set_separator(struct options *options, const char *separator)
{
	if (!*separator)
		return pc_fail(-EINVAL, "-x needs a separator, as in -x,");
	options->separator = strcmp(separator, "\\t") == 0 ? "\t" : separator;
	return set_format(options, &format_perf_csv);
}

static int set_delay(struct options *options, char *text)
{
	if (strcmp(pc_text_trim(text), "-1") == 0)
		return pc_fail(-EINVAL, "-D -1 waits for perf's --control; use 'pcctl start' and "
		                        "'stop', or mark regions in the program");
	return parse_number(text, "-D", 0, DAY_MS, &options->delay_ms);
}

/* perf's 0 is the deepest level. */
static int set_topdown_level(struct options *options, char *text)
{
	int r = parse_number(text, "--td-level", 0, 2, &options->topdown_level);

	if (!options->topdown_level)
		options->topdown_level = 2;
	return r;
}

/* perf's forms: fp, dwarf, and dwarf,BYTES. The daemon lowers the very largest sizes a little. */
static int set_call_graph(struct options *options, char *size)
{
	const char *method = pc_text_trim(strsep(&size, ","));

	options->follows_frame_pointers = strcasecmp(method, "fp") == 0;
	options->stack_size = 0;
	if (options->follows_frame_pointers)
		return size ? pc_fail(-EINVAL, "--call-graph fp takes no depth; give it alone") : 0;
	if (strcasecmp(method, "dwarf") != 0)
		return pc_fail(-EINVAL, "--call-graph takes dwarf, dwarf,BYTES or fp, not '%s'",
		               pc_quote(method).text);
	return size ? parse_number(size, "the size in --call-graph dwarf,BYTES", 1, UINT16_MAX + 1,
	                           &options->stack_size)
	            : 0;
}

static int set_flag(struct options *options, int key)
{
	options->reset |= key == OPTION_RESET;
	options->all |= key == OPTION_ALL;
	options->flat |= key == OPTION_FLAT;
	options->full |= key == OPTION_FULL;
	options->lines |= key == OPTION_LINES;
	options->libraries |= key == OPTION_LIBRARIES;
	options->drops_inlined |= key == OPTION_NO_INLINE;
	options->peak |= key == OPTION_PEAK;
	options->skips_missing |= key == OPTION_SKIP_MISSING;
	options->appends |= key == OPTION_APPEND;
	options->wants_plain_numbers |= key == OPTION_NO_BIG_NUM;
	options->detail += key == 'd';
	options->quiet |= key == 'q';
	options->batch |= key == 'b';
	options->verbose |= key == 'v';
	options->help |= key == 'h';
	return 0;
}

static int apply_perfs(struct options *options, int key, char *argument)
{
	switch (key) {
	case 'x':
		return set_separator(options, argument);
	case 'j':
		return set_format(options, &format_perf_json);
	case 'D':
		return set_delay(options, argument);
	case OPTION_TIMEOUT:
		return parse_number(argument, "--timeout", 10, UINT32_MAX, &options->timeout_ms);
	case OPTION_INTERVAL_COUNT:
		return parse_number(argument, "--interval-count", 1, UINT32_MAX,
		                    &options->iterations);
	case OPTION_LOG_FD:
		return parse_number(argument, "--log-fd", 1, INT_MAX, &options->log_fd);
	case OPTION_TOPDOWN:
		options->topdown_level += !options->topdown_level;
		return 0;
	case OPTION_TD_LEVEL:
		return set_topdown_level(options, argument);
	case 'c':
		return parse_number(argument, "-c", 1, INT64_MAX, &options->period);
	case OPTION_SAMPLE_INDEX:
		options->sample_type = pc_text_trim(argument);
		return 0;
	case OPTION_CALL_GRAPH:
		return set_call_graph(options, argument);
	default:
		return set_flag(options, key);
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
		return set_cgroup(options, pc_text_trim(argument));
	case 'u':
		return set_user(options, pc_text_trim(argument));
	case 'C':
		options->session.cpus = argument;
		return set_target(options, PC_TARGET_CPUS);
	case 'a':
		options->has_all_cpus = true;
		return 0;
	case OPTION_JOB:
		options->session.job = argument ? pc_text_trim(argument) : "";
		return set_target(options, PC_TARGET_JOB);
	case 'n':
		return parse_number(argument, "-n", 1, UINT32_MAX, &options->iterations);
	case 'I':
		return parse_number(argument, "-I", 10, DAY_MS, &options->interval_ms);
	case 'r':
		return parse_number(argument, "-r", 1, 100000, &options->repeats);
	case OPTION_PER_THREAD:
		return set_breakdown(options, PC_PER_THREAD);
	case OPTION_PER_CPU:
	case 'A':
		return set_breakdown(options, PC_PER_CPU);
	case 'F':
		if (strcasecmp(argument, "max") == 0)
			return pc_fail(-EINVAL, "-F takes a number; 'pcctl info' shows the highest "
			                        "that is allowed");
		return parse_number(argument, "-F", 1, UINT32_MAX, &options->rate);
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
		return apply_perfs(options, key, argument);
	}
}

/* perf needs -a beside -G, and takes it beside -C and -u. The narrower target is the one meant. */
static int conclude_target(struct options *options)
{
	if (!options->has_all_cpus)
		return 0;
	if (!options->has_target)
		return set_target(options, PC_TARGET_MACHINE);
	return options->session.n_pids ? fail_second_target() : 0;
}

int option_conclude(struct options *options)
{
	int r = conclude_target(options);

	if (r == 0 && options->topdown_level)
		r = add_metrics(options, options->topdown_level == 1 ? "topdown" : "topdown2");
	return r;
}
