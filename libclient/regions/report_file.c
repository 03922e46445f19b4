#include "libclient/regions/report_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "libclient/regions/own_result.h"
#include "libclient/requests/read.h"
#include "libclient/requests/sessions.h"
#include "libclient/results/to_json.h"
#include "libclient/support/file_names.h"
#include "libclient/support/folder_lock.h"
#include "libclient/support/reentry.h"
#include "libclient/support/whole_file.h"
#include "proto/text.h"

/* Not on the stack, which may be a small one of whichever thread calls exit(). */
struct report_name {
	const char *stem, *extension;
	bool replaces; /* or else it is this process's alone */
};

/* A file that PC_OUTPUT names is replaced by the next run. Processes of one run each get their own.
 */
static struct report_name choose_name(const struct pc_shm_writer *writer, const char *host,
                                      struct pc_arena *arena)
{
	const char *output = writer->output, *extension = pc_path_extension(output);
	int32_t rank = writer->table->rank;
	struct stat file = { 0 };

	if (pc_names_folder(output)) {
		mkdir(output, 0777);
		return (struct report_name){
			pc_stem_in_folder(arena, output, "pc-report", rank, host), ".json", false
		};
	}
	if (pc_names_special_file(output))
		return (struct report_name){ output, "", true };

	const char *stem = pc_rank_stem(arena, output, rank);
	if (writer->is_in_forked_child ||
	    (stat(pc_format_path(arena, "%s%s", stem, extension), &file) == 0 &&
	     pc_timespec_ns(file.st_mtim) > writer->started_date_ns))
		return (struct report_name){
			pc_format_path(arena, "%s-%s-%d", stem, host, getpid()), extension, false
		};
	return (struct report_name){ stem, extension, true };
}

static int write_json(FILE *file, const void *result)
{
	struct pc_json_writer json = { .stream = file };

	pc_result_to_json(&json, result);
	return pc_json_finish(&json);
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
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	PC_AUTO(close)
	int lock = pc_names_folder(writer->output)
	                   ? -1
	                   : pc_lock_folder(dirname(pc_format_path(&arena, "%s", writer->output)));
	struct report_name name = choose_name(writer, result->host, &arena);
	const char *path = pc_format_path(&arena, "%s%s", name.stem, name.extension);

	int r = pc_arena_check(&arena);
	if (r == 0)
		r = name.replaces
		            ? pc_write_whole(path, write_json, result)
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

	int r = wants_own || pc_papi_writer ? pc_own_result(writer, &arena, &result) : 0;
	if (r < 0) {
		warn_unwritten(writer, "the report of the regions", r, is_kept);
		return;
	}

	bool has_failed = false;
	if (result) {
		result->has_ended = true;
		pc_prepare_to_block();
		has_failed = wants_own && write_own(writer, result, is_kept) < 0;
		has_failed |= pc_papi_writer && pc_papi_writer(result) < 0;
	}
	if (found == 0 && !is_collected && !has_failed)
		pc_request_stop(&channel, writer->session);
}
