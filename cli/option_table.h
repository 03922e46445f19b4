/* The names of all options, and their help. */
#pragma once

#include <limits.h>
#include <stdbool.h>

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
	OPTION_SKIP_MISSING,
	OPTION_APPEND,
	OPTION_LOG_FD,
	OPTION_TIMEOUT,
	OPTION_INTERVAL_COUNT,
	OPTION_TOPDOWN,
	OPTION_TD_LEVEL,
	OPTION_NO_BIG_NUM,
	OPTION_CALL_GRAPH,
	OPTION_LINES,
	OPTION_LIBRARIES,
	OPTION_NO_INLINE,
	OPTION_SAMPLE_INDEX,
	OPTION_FORMAT, /* and one more for each further format */
};

struct known_option {
	const char *name; /* "VERB:NAME" if that verb gives the option a meaning of its own */
	int key;
	const char *argument;
	const char *help; /* NULL for a spelling of perf's that --help leaves out */
};

/* Whether the name is among those of the text, each of which is between spaces. */
bool option_is_listed(const char *accepted, const char *name);

/* Lists the options that a verb takes, up to one with no name. accepted is as in options.h. */
void option_table_list(const char *accepted, struct known_option list[OPTIONS_MAX]);
