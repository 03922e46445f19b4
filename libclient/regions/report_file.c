#include "libclient/regions/report_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "libclient/regions/reader.h"
#include "libclient/regions/shm_writer.h"
#include "libclient/results/document.h"
#include "libclient/results/fields.h"
#include "libclient/sessions/session.h"
#include "libclient/support/folder_lock.h"
#include "libclient/support/host_process.h"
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

/* A file of an earlier run is replaced. Processes of one run each get their own. */
static void choose_path(const struct pc_shm_writer *writer, const char *host, char path[PATH_SIZE])
{
	const char *output = writer->output, *extension = strrchr(strrchr(output, '/'), '.');
	struct stat file = { 0 };
	bool exists = stat(output, &file) == 0, has_slash = output[strlen(output) - 1] == '/';
	char rank[24] = "", process[96] = "";

	if (writer->table->rank >= 0)
		snprintf(rank, sizeof(rank), "-rank%d", writer->table->rank);
	snprintf(process, sizeof(process), "-%s-%d", host, getpid());

	if (is_folder(output)) {
		mkdir(output, 0777);
		snprintf(path, PATH_SIZE, "%s%spc-report%s%s.json", output, has_slash ? "" : "/",
		         rank, process);
	} else if (exists && !S_ISREG(file.st_mode)) {
		snprintf(path, PATH_SIZE, "%s", output);
	} else {
		int stem = (int)(extension ? (size_t)(extension - output) : strlen(output));

		snprintf(path, PATH_SIZE, "%.*s%s%s", stem, output, rank, output + stem);
		if (writer->is_in_forked_child ||
		    (stat(path, &file) == 0 &&
		     pc_timespec_ns(file.st_mtim) > writer->started_date_ns))
			snprintf(path, PATH_SIZE, "%.*s%s%s%s", stem, output, rank, process,
			         output + stem);
	}
}

static int write_document(FILE *file, const void *document)
{
	return json_dumpf(document, file, PC_JSON_FLAGS | JSON_COMPACT) < 0 || fputc('\n', file) < 0
	               ? pc_errno()
	               : 0;
}

/* The table is in this process's memory, so the report needs nothing from the daemon. */
static json_t *make_document(const struct pc_shm_writer *writer)
{
	PC_AUTO(pc_tree_clear) struct pc_tree tree = pc_tree_new();
	Pcd__Target target = PCD__TARGET__INIT;
	Pcd__Session session = PCD__SESSION__INIT;
	Pcd__Reading reading = PCD__READING__INIT;
	char *note = (char *)writer->note;
	pid_t pid = getpid();

	target.n_pids = 1;
	target.pids = &pid;
	session.id = writer->session;
	session.target = &target;
	session.elapsed_ns = pc_now_ns() - writer->started_ns;
	session.ended = true;
	session.n_notes = *note != '\0';
	session.notes = &note;
	reading.session = &session;

	json_t *document = pc_document_new(&reading);
	pc_table_read(writer->table, PC_TABLE_SIZE, &tree);
	pc_tree_into_document(&tree, document);
	return document;
}

/* NULL unless the daemon still has this process's table. A new daemon reuses ids. */
static struct pc_session *find_own_session(const struct pc_shm_writer *writer)
{
	PC_AUTO(pc_session_free) struct pc_session *session = NULL;
	char id[24];

	snprintf(id, sizeof(id), "%" PRIu64, writer->session);
	if (pc_session_find(id, &session) < 0)
		return NULL;

	const Pcd__Session *found = session->reply->session;
	bool is_ours = found->role == PCD__START_REQUEST__ROLE__REGIONS && found->target &&
	               found->target->n_pids == 1 && found->target->pids[0] == getpid();
	return is_ours ? PC_MOVE(session) : NULL;
}

static int write_own(const struct pc_shm_writer *writer, const json_t *document, bool is_kept)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "%s", writer->output);
	PC_AUTO(close) int lock = is_folder(writer->output) ? -1 : pc_lock_folder(dirname(path));

	choose_path(writer, text_field(document, "host"), path);
	int r = document ? pc_write_whole(path, write_document, document) : -ENOMEM;

	if (r < 0 && is_kept)
		pc_warn(PC_TOPIC_OUTPUT,
		        "cannot write %s: %s; get the totals with 'pcctl read %" PRIu64 "'",
		        pc_quote(path).text, strerror(-r), writer->session);
	else if (r < 0)
		pc_warn(PC_TOPIC_OUTPUT,
		        "cannot write %s: %s; pcd no longer has the totals, so they are lost",
		        pc_quote(path).text, strerror(-r));
	return r;
}

void pc_report_file_write(void)
{
	PC_INSIDE;
	const struct pc_shm_writer *writer = pc_shm_writer_if_any();

	if (!writer)
		return;
	PC_AUTO(pc_session_free) struct pc_session *session = find_own_session(writer);
	bool is_collected = session && session->reply->session->collected;
	bool wants_own = writer->was_asked_for_file || (!is_collected && !writer->is_for_papi);
	json_auto_t *document = wants_own || pc_papi_writer ? make_document(writer) : NULL;

	bool has_failed = wants_own && write_own(writer, document, session) < 0;
	has_failed |= pc_papi_writer && pc_papi_writer(document) < 0;
	if (session && !is_collected && !has_failed)
		pc_session_stop(session, NULL);
}
