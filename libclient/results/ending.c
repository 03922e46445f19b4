#include "libclient/results/ending.h"

#include <signal.h>
#include <string.h>

enum {
	NAMED_REPORTS_MAX = 4, /* in one sentence */
};

#define NAMED(signal) [signal] = #signal

/* glibc has sigabbrev_np() only from 2.32 on. Arrays, unlike pointers, need no relocation. */
static const char signal_names[][sizeof("SIGVTALRM")] = {
	NAMED(SIGHUP),    NAMED(SIGINT),  NAMED(SIGQUIT),  NAMED(SIGILL),  NAMED(SIGTRAP),
	NAMED(SIGABRT),   NAMED(SIGBUS),  NAMED(SIGFPE),   NAMED(SIGKILL), NAMED(SIGUSR1),
	NAMED(SIGSEGV),   NAMED(SIGUSR2), NAMED(SIGPIPE),  NAMED(SIGALRM), NAMED(SIGTERM),
	NAMED(SIGSTKFLT), NAMED(SIGCHLD), NAMED(SIGCONT),  NAMED(SIGSTOP), NAMED(SIGTSTP),
	NAMED(SIGTTIN),   NAMED(SIGTTOU), NAMED(SIGURG),   NAMED(SIGXCPU), NAMED(SIGXFSZ),
	NAMED(SIGVTALRM), NAMED(SIGPROF), NAMED(SIGWINCH), NAMED(SIGPOLL), NAMED(SIGPWR),
	NAMED(SIGSYS),
};

static bool has_name(int32_t signal)
{
	return signal > 0 && (size_t)signal < PC_LENGTH(signal_names);
}

struct phrase pc_signal_name(int32_t signal)
{
	return has_name(signal) ? phrase("%s", signal_names[signal]) : phrase("signal %d", signal);
}

struct phrase pc_failure_of(int32_t exit_status, int32_t signal, bool dumped_core)
{
	if (!signal)
		return exit_status > 0 ? phrase("exited with status %d", exit_status)
		                       : (struct phrase){ "" };

	return phrase("died of %s%s%s", pc_signal_name(signal).text,
	              has_name(signal) ? phrase(" (%s)", strsignal(signal)).text : "",
	              dumped_core ? " and dumped core" : "");
}

struct phrase pc_report_title(const struct pc_result *report)
{
	return report->rank == PC_UNKNOWN ? phrase("%s", report->file)
	                                  : phrase("rank %d", report->rank);
}

/* Reports that failed in the same way. */
struct failure {
	const char *how, *who;
	size_t count;
};

static struct phrase failure_of_report(const struct pc_result *report)
{
	if (report->is_lost)
		return phrase("left an empty file, as a rank does that is killed or still runs");
	return pc_failure_of(report->exit_status, report->signal, report->dumped_core);
}

void pc_reports_warn_of_failures(struct pc_arena *arena, struct pc_results reports,
                                 struct pc_texts *warnings)
{
	struct failures PC_LIST(struct failure) failures = { 0 };

	PC_FOR_EACH (report, reports) {
		const char *how = pc_arena_text(arena, failure_of_report(*report).text);
		size_t i = 0;

		while (i < failures.size && failures.items[i].how != how)
			i++;
		if (i == failures.size && *how)
			PC_APPEND(arena, failures, (struct failure){ how, "", 0 });
		if (i == failures.size)
			continue;

		struct failure *failure = &failures.items[i];
		if (++failure->count <= NAMED_REPORTS_MAX)
			failure->who = pc_arena_format(arena, "%s%s%s", failure->who,
			                               *failure->who ? ", " : "",
			                               pc_report_title(*report).text);
	}
	PC_FOR_EACH (failure, failures)
		PC_APPEND(arena, *warnings,
		          pc_arena_format(arena, "warning: %s%s %s", failure->who,
		                          failure->count > NAMED_REPORTS_MAX
		                                  ? phrase(" and %zu more",
		                                           failure->count - NAMED_REPORTS_MAX)
		                                            .text
		                                  : "",
		                          failure->how));
}
