/* For a scheduler's Prolog and Epilog. Neither half fails, or waits long, for want of a daemon. */
#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/job_totals.h"
#include "cli/output/human.h"
#include "cli/verbs.h"
#include "proto/error.h"
#include "proto/job_folder.h"
#include "proto/text.h"

enum {
	PATIENCE_SECONDS = 3,
};

static int find_owner(const char *user, uint64_t *ret)
{
	if (!user)
		user = getenv("SLURM_JOB_UID");
	if (!user)
		return pc_fail(-EINVAL, "say who owns the job, with --user or SLURM_JOB_UID");
	if (pc_text_to_number(user, PC_NO_OWNER - 1, ret))
		return 0;

	const struct passwd *entry = getpwnam(user);
	if (!entry)
		return pc_fail(-EINVAL, "there is no user '%s'; give a name or a uid",
		               pc_quote(user).text);
	*ret = entry->pw_uid;
	return 0;
}

static int begin(const struct options *options, const char *id)
{
	struct phrase draft = phrase(".%s", id);
	uint64_t owner = 0;

	int r = find_owner(options->user, &owner);
	if (r < 0)
		return r;
	umask(022);
	PC_AUTO(close) int folder = pc_job_folder_open(pc_socket_path(), true);
	if (folder < 0)
		return folder;

	PC_AUTO(close)
	int file = openat(folder, draft.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	if (file < 0 || dprintf(file, "%u\n", (uid_t)owner) < 0 ||
	    renameat(folder, draft.text, folder, id) < 0)
		return pc_fail(-EIO, "cannot record the owner of job %s: %m", id);
	return 0;
}

/* One line, for a log: "job=7 user=ann elapsed_ns=90 cycles=12 instructions=34(estimated)". */
static void print_summary(const struct pc_result *result)
{
	printf("job=%s user=", result->job);
	put_safe(*result->user ? result->user : "?", stdout);
	printf(" elapsed_ns=%" PRId64 " missed_ns=%" PRId64, result->elapsed_ns, result->missed_ns);

	PC_FOR_EACH (count, result->counts) {
		putchar(' ');
		put_safe(count->event->name, stdout);
		putchar('=');
		if (count->value.kind == PC_AMOUNT_WHOLE)
			printf("%" PRId64, count->value.whole);
		else if (count->value.kind == PC_AMOUNT_REAL)
			printf("%.17g", count->value.real);
		if (count->accuracy.status != PC_EXACT)
			printf("(%s)", pc_status_name(count->accuracy.status));
	}
	putchar('\n');
}

static int end(const struct options *options, const char *id)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { .patience_s = PATIENCE_SECONDS };
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct output output = options_output(options, stdout);
	struct pc_result *result = NULL;

	/* First, since the daemon may have yet to look up the owner. */
	if (job_totals_fetch(&channel, id, &arena, &result) < 0)
		say("job %s has no summary: %s", id, pc_last_error());

	PC_AUTO(close) int folder = pc_job_folder_open(pc_socket_path(), false);
	if (folder >= 0 && unlinkat(folder, id, 0) < 0 && errno != ENOENT)
		return pc_fail(-EIO, "cannot forget the owner of job %s: %m", id);

	if (result && options->format != &format_table)
		return output_result(&output, result);
	if (result)
		print_summary(result);
	return 0;
}

int verb_job(const struct options *options)
{
	const char *step = options->operands[0], *id = pc_text_trim(options->operands[1]);
	bool begins = strcasecmp(step, "begin") == 0;

	if (!begins && strcasecmp(step, "end") != 0)
		return usage_error("'pcctl job' takes begin or end, not '%s'", pc_quote(step).text);
	if (pc_job_id_check(id) < 0)
		return usage_error("%s", pc_last_error());
	if (geteuid() != 0)
		return pc_fail(-EACCES,
		               "only root may say who owns a job; to see your job's totals, "
		               "use 'pcctl read --job'");
	return (begins ? begin : end)(options, id);
}
