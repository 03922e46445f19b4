/* The options of all verbs. Each verb names the ones that it takes. */
#pragma once

#include <pcclient.h>

#include "cli/output/output.h"
#include "proto/bounds.h"

struct options {
	struct pc_session_options session;
	bool has_target;
	bool has_all_cpus;
	const char *counted_user; /* of -u */
	const struct format *format;
	enum pc_breakdown breakdown;
	const char *separator; /* of -x */
	const char *output_path;
	const char *user, *listen, *sort, *filter, *regions, *label;
	const char *input_path, *sample_type;
	const char *tls_cert, *tls_key, *tls_client_ca, *token_file;
	char watches[4096]; /* names, separated by commas */
	struct pc_amount fold_percent, fail_above_percent;
	uint64_t interval_ms;
	uint64_t repeats;
	uint64_t delay_ms, timeout_ms;
	uint64_t log_fd; /* or 0 */
	uint64_t topdown_level;
	unsigned detail; /* how often -d was given */
	uint64_t rate, period;
	uint64_t stack_size; /* of --call-graph dwarf, or 0 for the usual */
	bool follows_frame_pointers;
	uint64_t iterations;
	bool skips_missing;
	bool appends;
	bool wants_plain_numbers;
	bool quiet;
	bool batch;
	bool reset;
	bool all;
	bool peak;
	bool flat;
	bool full;
	bool lines, libraries, drops_inlined;
	bool verbose;
	bool help;

	char **operands; /* ends with NULL */
	size_t n_operands;

	/* What the pointers above point to. */
	pid_t pids[PC_PIDS_MAX];
	char events[PC_EVENT_LIST_MAX + 1];
	char metrics[PC_METRIC_LIST_MAX + 1];
};

/*
 * accepted is a list of long names, each between spaces, in which "formats" stands for all that
 * can print a result. With takes_command, the first operand
 * ends the options.
 */
int options_parse(int argc, char **argv, const char *accepted, bool takes_command,
                  struct options *options);

void options_print_help(const char *accepted);

/* An output to that stream, in the format and detail that the options ask for. */
struct output options_output(const struct options *options, FILE *stream);
