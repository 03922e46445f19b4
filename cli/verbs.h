/* Each verb returns an exit status, or a negative errno with a message for main() to print. */
#pragma once

#include "cli/options.h"

enum {
	EXIT_USAGE = 2,
	EXIT_CANNOT_COMPARE = 2, /* since 1 from "pcctl diff" means that B is worse */
};

#define usage_error(...) (say(__VA_ARGS__), EXIT_USAGE)

int verb_stat(const struct options *options);
int verb_analyze(const struct options *options);
int verb_run(const struct options *options);
int verb_start(const struct options *options);
int verb_read(const struct options *options);
int verb_stop(const struct options *options);
int verb_list(const struct options *options);
int verb_events(const struct options *options);
int verb_info(const struct options *options);
int verb_validate(const struct options *options);
int verb_record(const struct options *options);
int verb_report(const struct options *options);
int verb_diff(const struct options *options);
int verb_top(const struct options *options);
int verb_watches(const struct options *options);
int verb_export(const struct options *options);
int verb_jobs(const struct options *options);
int verb_job(const struct options *options);
