#include "libclient/regions/report_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "libclient/regions/shm_writer.h"
#include "libclient/requests/read.h"
#include "libclient/requests/sessions.h"
#include "libclient/results/region_sums.h"
#include "libclient/results/to_json.h"
#include "libclient/support/folder_lock.h"
#include "libclient/support/reentry.h"
#include "libclient/support/whole_file.h"
#include "proto/text.h"

enum {
	PATH_SIZE = 2 * PATH_MAX + 256,
};

static bool is_folder(const char *output)
{
	struct stat file;

	return output[strlen(output) - 1] == '/' ||
	       (stat(output, &file) == 0 && S_ISDIR(file.st_mode));
}

struct report_name {
	char stem[PATH_SIZE];
	const char *extension;
	bool replaces; /* or else it is this process's alone */
};

/* A file that PC_OUTPUT names is replaced by the next run. Processes of one run each get their own.
 */
static void choose_name(const struct pc_shm_writer *writer, const char *host,
                        struct report_name *name)
{
	const char *output = writer->output, *dot = strrchr(strrchr(output, '/'), '.');
	struct stat file = { 0 };
	bool is_special = stat(output, &file) == 0 && !S_ISREG(file.st_mode);
	char rank[24] = "", process[96] = "", path[PATH_SIZE];

	if (writer->table->rank >= 0)
		snprintf(rank, sizeof(rank), "-rank%d", writer->table->rank);
	snprintf(process, sizeof(process), "-%s-%d", host, getpid());

	if (is_folder(output)) {
		mkdir(output, 0777);
		snprintf(name->stem, PATH_SIZE, "%s%spc-report%s%s", output,
		         output[strlen(output) - 1] == '/' ? "" : "/", rank, process);
		name->extension = ".json";
		return;
	}

	name->extension = dot ? dot : "";
	int length = (int)(strlen(output) - strlen(name->extension));
	snprintf(path, sizeof(path), "%.*s%s%s", length, output, rank, name->extension);
	name->replaces = is_special || !(writer->is_in_forked_child ||
	                                 (stat(path, &file) == 0 &&
	                                  pc_timespec_ns(file.st_mtim) > writer->started_date_ns));
	snprintf(name->stem, PATH_SIZE, "%.*s%s%s", length, output, is_special ? "" : rank,
	         name->replaces ? "" : process);
}

static int write_json(FILE *file, const void *result)
{
	struct pc_json_writer json = { .stream = file };

	pc_result_to_json(&json, result);
	return pc_json_finish(&json);
}

/* The table is in this process's memory, so the report needs nothing from the daemon. */
static int make_result(const struct pc_shm_writer *writer, struct pc_arena *arena,
                       struct pc_result **ret)
{
	struct pc_result *result = pc_result_new_here(arena);
	struct pc_region_sums sums = { .arena = arena };

	if (!result)
		return -ENOMEM;
	pc_result_set_elapsed(result, pc_now_ns() - writer->started_ns);
	result->session = writer->session;
	result->has_ended = true;
	result->target.kind = PC_TARGET_PROCESS;
	result->target.is_known = true;
	PC_APPEND(arena, result->target.pids, getpid());
	if (*writer->note)
		PC_APPEND(arena, result->notes, pc_arena_text(arena, writer->note));

	pc_region_sums_add_table(&sums, writer->table, PC_TABLE_SIZE);
	*ret = result;
	return pc_region_sums_finish(&sums, result);
}

static void warn_unwritten(const struct pc_shm_writer *writer, const char *what, int error,
                           bool is_kept)
{
	if (is_kept)
		pc_warn(PC_TOPIC_OUTPUT,
		        "cannot write %s: %s; get the totals with 'pcctl read %" PRIu64 "'", what,
		        strerror(-error), writer->session);
	else
		pc_warn(PC_TOPIC_OUTPUT,
		        "cannot write %s: %s; pcd no longer has the totals, so they are lost", what,
		        strerror(-error));
}

static int write_own(const struct pc_shm_writer *writer, const struct pc_result *result,
                     bool is_kept)
{
	struct report_name name = { 0 };
	char path[PATH_SIZE + NAME_MAX];

	snprintf(path, sizeof(path), "%s", writer->output);
	PC_AUTO(close) int lock = is_folder(writer->output) ? -1 : pc_lock_folder(dirname(path));

	choose_name(writer, result->host, &name);
	snprintf(path, sizeof(path), "%s%s", name.stem, name.extension);
	int r = name.replaces ? pc_write_whole(path, write_json, result)
	                      : pc_write_new(name.stem, name.extension, write_json, result, NULL);
	if (r < 0)
		warn_unwritten(writer, pc_quote(path).text, r, is_kept);
	return r;
}

/* The daemon's copy is dropped only once every report has been written whole. */
void pc_report_file_write(void)
{
	PC_INSIDE;
	const struct pc_shm_writer *writer = pc_shm_writer_if_any();
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_session_info session = { 0 };
	struct pc_result *result = NULL;

	if (!writer)
		return;
	/* A new daemon reuses ids, and the epoch keeps it from taking ours for one of those. */
	PC_AUTO(pc_channel_close) struct pc_channel channel = { .epoch = writer->epoch };
	int found = pc_request_find(&channel, writer->session, NULL, &arena, &session);
	bool is_kept = found != -ESRCH && found != -ECONNREFUSED,
	     is_collected = session.is_collected;
	bool wants_own = writer->was_asked_for_file || (!is_collected && !writer->is_for_papi);

	int r = wants_own || pc_papi_writer ? make_result(writer, &arena, &result) : 0;
	if (r < 0) {
		warn_unwritten(writer, "the report of the regions", r, is_kept);
		return;
	}

	bool has_failed = wants_own && write_own(writer, result, is_kept) < 0;
	has_failed |= pc_papi_writer && pc_papi_writer(result) < 0;
	if (found == 0 && !is_collected && !has_failed)
		pc_request_stop(&channel, writer->session);
}
