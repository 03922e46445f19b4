#include "cli/option_table.h"

#include <string.h>

#include "cli/options.h"
#include "proto/text.h"

static const struct known_option known[] = {
	{ "event", 'e', "EVENTS", "what to count, as in cycles:u,{a,b}; default: $PC_EVENTS" },
	{ "record:event", 'e', "EVENT",
	  "what triggers samples; default: cycles, or else cpu-clock" },
	{ "metric", 'M', "METRICS",
	  "as in topdown,memory or 'NAME = FORMULA'; default: $PC_METRICS" },
	{ "metrics", 'M', "METRICS", NULL },
	{ "detailed", 'd', NULL, "add cache events; -dd and -ddd add more" },
	{ "topdown", OPTION_TOPDOWN, NULL, "the same as -M topdown" },
	{ "td-level", OPTION_TD_LEVEL, "N", "with 2, the same as -M topdown2" },
	{ "skip-missing", OPTION_SKIP_MISSING, NULL,
	  "count the rest if some events cannot be counted" },
	{ "name", OPTION_NAME, "NAME", "a name to use in place of the id" },
	{ "pid", 'p', "PID[,PID...]", "count processes, and the children they start" },
	{ "record:pid", 'p', "PID", "sample a process, and the children it starts" },
	{ "tree", OPTION_TREE, NULL, "with -p, also the descendants that are already running" },
	{ "tid", 't', "TID", "count one thread" },
	{ "record:tid", 't', "TID", "sample one thread" },
	{ "uid", 'u', "USER", "count a user's processes, and the children they start" },
	{ "cgroup", 'G', "CGROUP", "count a cgroup and those beneath it" },
	{ "cpu", 'C', "CPUS", "count CPUs, as in 0-3,8" },
	{ "all-cpus", 'a', NULL, "count the whole machine" },
	{ "job", OPTION_JOB, "[ID]", "a batch job; default: the one that this runs in" },
	{ "watches:job", OPTION_JOB, "[ID]", "whose end ends the pause; default: $SLURM_JOB_ID" },
	{ "report:job", OPTION_JOB, "[ID]",
	  "a job's records, by default this job's; operands are their folders" },
	{ "jobs:job", OPTION_JOB, "ID", "a finished job's records; operands are their folders" },
	{ "interval", 'I', "MS", "report on each interval of MS milliseconds" },
	{ "interval-print", 'I', "MS", NULL },
	{ "interval-count", OPTION_INTERVAL_COUNT, "N", "stop after N intervals" },
	{ "delay", 'D', "MS", "leave out the first MS milliseconds" },
	{ "timeout", OPTION_TIMEOUT, "MS", "stop after MS milliseconds, and end the command" },
	{ "repeat", 'r', "N", "run N times; print the mean and standard deviation" },
	{ "frequency", 'F', "HZ", "samples a second for each running thread; default: 1000" },
	{ "count", 'c', "N", "instead, take a sample every N events" },
	{ "callers", 'g', NULL, "record callers, as is always done" },
	{ "call-graph", OPTION_CALL_GRAPH, "HOW",
	  "find callers by dwarf (the default), dwarf,BYTES of stack, or fp" },
	{ "quiet", 'q', NULL, "do not say how many samples were taken" },
	{ "regions", OPTION_REGIONS, "LIST", "find regions by itself, in openmp, mpi and kokkos" },
	{ "analyze:regions", OPTION_REGIONS, "LIST",
	  "time the regions of openmp, mpi, kokkos or none; default: openmp" },
	{ "output", 'o', "FILE", "a file or a folder; %r %p %h %j are rank, pid, host and job" },
	{ "append", OPTION_APPEND, NULL, "add to the file of -o" },
	{ "log-fd", OPTION_LOG_FD, "N", "print to that descriptor, in place of stderr" },
	{ "field-separator", 'x', "SEP", "print perf's fields, with SEP between them" },
	{ "json-output", 'j', NULL, "print perf's JSON, with a line for each count" },
	{ "no-big-num", OPTION_NO_BIG_NUM, NULL, NULL },
	{ "label", OPTION_LABEL, "TEXT", "mark the results, to tell the runs of a sweep apart" },
	{ "reset", OPTION_RESET, NULL, "then count from zero again" },
	{ "per-thread", OPTION_PER_THREAD, NULL, "also show each thread" },
	{ "start:per-thread", OPTION_PER_THREAD, NULL, "keep the counts of later threads apart" },
	{ "report:per-thread", OPTION_PER_THREAD, NULL, "also show each thread, or each rank" },
	{ "input", 'i', "FILE", NULL },
	{ "lines", OPTION_LINES, NULL, "show a profile by source line, with the text of each" },
	{ "libraries", OPTION_LIBRARIES, NULL, "show a profile by program and library" },
	{ "no-inline", OPTION_NO_INLINE, NULL,
	  "count a profile's inlined functions as part of their callers" },
	{ "report:filter", OPTION_FILTER, "PATTERN",
	  "show only the regions, or the stacks, with PATTERN in a name" },
	{ "sample-index", OPTION_SAMPLE_INDEX, "TYPE",
	  "which values of another tool's profile, as in inuse_space" },
	{ "sample_index", OPTION_SAMPLE_INDEX, "TYPE", NULL },
	{ "per-cpu", OPTION_PER_CPU, NULL, "also show each CPU" },
	{ "no-aggr", 'A', NULL, "the same" },
	{ "flat", OPTION_FLAT, NULL, "sum regions by name, wherever they were called" },
	{ "full", OPTION_FULL, NULL, "show every value of every region and interval" },
	{ "report:full", OPTION_FULL, NULL,
	  "show every region, interval and function, with whole names" },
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

bool option_is_listed(const char *accepted, const char *name)
{
	for (const char *at = accepted; (at = strstr(at + 1, name));)
		if (at[-1] == ' ' && at[strlen(name)] == ' ')
			return true;
	return false;
}

void option_table_list(const char *accepted, struct known_option list[OPTIONS_MAX])
{
	for (size_t i = 0; i < PC_LENGTH(known); i++) {
		struct known_option option = known[i];
		const char *colon = strchr(option.name, ':');

		option.name = colon ? colon + 1 : option.name;
		if (option_is_listed(accepted, known[i].name))
			*list++ = option;
	}
	for (int i = 0; formats[i]; i++)
		if (option_is_listed(accepted,
		                     formats[i]->write_listing ? "formats" : formats[i]->name))
			*list++ = (struct known_option){ formats[i]->name, OPTION_FORMAT + i, NULL,
				                         formats[i]->help };
	*list++ = (struct known_option){ "help", 'h', NULL, "print this help" };
	*list = (struct known_option){ 0 };
}

void options_print_help(const char *accepted)
{
	struct known_option list[OPTIONS_MAX];

	option_table_list(accepted, list);
	for (const struct known_option *option = list; option->name; option++) {
		struct phrase letter =
			option->key <= CHAR_MAX ? phrase("-%c,", option->key) : phrase(" ");

		if (option->help)
			printf("  %-3s --%-19s %s\n", letter.text,
			       phrase("%s %s", option->name,
			              option->argument ? option->argument : "")
			               .text,
			       option->help);
	}
}
