#include "cli/job_queue.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "cli/job_record_store.h"
#include "libclient/requests/socket_path.h"
#include "proto/error.h"
#include "proto/records_folder.h"

PC_DEFINE_AUTO(DIR *, closedir)

/* An entry's name has all that there is to say, so that it is never found half-written. */
static struct phrase name_of(const struct ended_job *job)
{
	return phrase("%s@%s@%u@%" PRIu64 "@%" PRIu64 "@%" PRIu64 "@%" PRIu64, job->id,
	              record_name_here("", 0).host, job->owner, job->run, job->ended_ns, job->nodes,
	              job->starts);
}

/* It is false for another machine's entry too. */
static bool parse_name(const char *name, struct ended_job *job)
{
	struct phrase copy = phrase("%s", name);
	char *rest = copy.text;
	uint64_t numbers[5];

	snprintf(job->id, sizeof(job->id), "%s", strsep(&rest, "@"));
	strsep(&rest, "@");
	for (size_t i = 0; i < PC_LENGTH(numbers); i++)
		if (!rest || !pc_text_to_number(strsep(&rest, "@"), INT64_MAX, &numbers[i]))
			return false;
	job->owner = (uid_t)numbers[0];
	job->run = numbers[1];
	job->ended_ns = numbers[2];
	job->nodes = numbers[3];
	job->starts = numbers[4];
	return pc_job_id_check(job->id) == 0 && strcmp(name_of(job).text, name) == 0;
}

/* Only root may look in, since the names say who ran which job. */
static int open_queue(bool create)
{
	struct phrase path = pc_state_folder(pc_socket_path(), "ended-jobs", "ended-jobs");

	if (!create && access(path.text, F_OK) < 0)
		return -ENOENT;

	int folder = record_folder_open(path.text);
	if (folder >= 0)
		fchmod(folder, 0700);
	return folder;
}

int job_queue_add(const struct ended_job *job, struct queue_entry *entry)
{
	entry->name = name_of(job);
	entry->folder = open_queue(true);
	if (entry->folder < 0)
		return entry->folder;
	entry->file = openat(entry->folder, entry->name.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (entry->file < 0)
		return pc_fail(-EIO, "cannot add it to the folder ended-jobs: %m");
	flock(entry->file, LOCK_EX | LOCK_NB);
	fsync(entry->folder);
	return 0;
}

void job_queue_remove(const struct queue_entry *entry)
{
	if (entry->file >= 0)
		unlinkat(entry->folder, entry->name.text, 0);
}

static int catch_up(int folder, const char *name, const struct ended_job *job)
{
	PC_AUTO(close) int file = openat(folder, name, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct job_totals totals;
	struct stat status;

	if (file < 0 || (flock(file, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) ||
	    fstat(file, &status) < 0 || !status.st_nlink)
		return 0;

	int r = ended_job_fetch(job, &arena, &totals);
	if (r == 0)
		r = job_record_write(job, &totals, &arena);
	if (r == 0)
		unlinkat(folder, name, 0);
	return r;
}

int job_queue_sweep(void)
{
	PC_AUTO(close) int folder = open_queue(false);
	PC_AUTO(closedir) DIR *entries = folder < 0 ? NULL : fdopendir(folder);
	struct phrase failure = { "" };
	struct ended_job job;
	int r = 0;

	if (folder < 0)
		return folder == -ENOENT ? 0 : folder;
	if (!entries)
		return pc_fail_no_memory();
	pc_move_fd(&folder);
	for (const struct dirent *entry; !pc_daemon_is_away(r) && (entry = readdir(entries));) {
		r = parse_name(entry->d_name, &job) ? catch_up(dirfd(entries), entry->d_name, &job)
		                                    : 0;
		if (r < 0)
			failure = phrase("the record of job %s still waits: %s", job.id,
			                 pc_error_message());
	}
	return *failure.text ? pc_fail(-EIO, "%s", failure.text) : 0;
}
