#include "cli/job_record_store.h"

#include <dirent.h>
#include <endian.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "cli/output/output.h"
#include "proto/error.h"
#include "proto/records_folder.h"

PC_DEFINE_AUTO(DIR *, closedir)

enum {
	GROUPS_MAX = 32,
	DRAFT_LIFETIME_S = 3600,
};

struct acl {
	struct posix_acl_xattr_header header;
	struct posix_acl_xattr_entry entries[GROUPS_MAX + 5];
	size_t size;
};

static void make_folder(const char *path)
{
	struct phrase parent = phrase("%s", path);

	if (mkdir(path, 0755) < 0 && errno == ENOENT && strcmp(dirname(parent.text), path) != 0) {
		make_folder(parent.text);
		mkdir(path, 0755);
	}
}

int record_folder_open(const char *path)
{
	struct stat folder = { 0 };

	umask(022);
	make_folder(path);
	PC_AUTO(close) int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	bool is_no_folder = fd < 0 && (errno == ENOTDIR || errno == ELOOP);
	if (!is_no_folder && (fd < 0 || fstat(fd, &folder) < 0))
		return pc_fail(-EIO, "cannot make or open %s: %m", pc_quote(path).text);

	int r = pc_folder_check_private(path, &folder);
	return r < 0 ? r : pc_move_fd(&fd);
}

static void allow(struct acl *acl, uint16_t tag, uint16_t rights, uint32_t id)
{
	acl->entries[acl->size++] =
		(struct posix_acl_xattr_entry){ htole16(tag), htole16(rights), htole32(id) };
}

/* The kernel wants the entries in this order. The list replaces any that the folder passes on. */
static int set_acl(int fd, const struct record_readers *readers)
{
	const uint32_t no_id = (uint32_t)ACL_UNDEFINED_ID;
	struct acl acl = { .header.a_version = htole32(POSIX_ACL_XATTR_VERSION) };

	allow(&acl, ACL_USER_OBJ, ACL_READ | ACL_WRITE, no_id);
	if (readers->owner != PC_NO_OWNER)
		allow(&acl, ACL_USER, ACL_READ, readers->owner);
	allow(&acl, ACL_GROUP_OBJ, 0, no_id);
	for (size_t i = 0; i < readers->n_groups && i < GROUPS_MAX; i++)
		allow(&acl, ACL_GROUP, ACL_READ, readers->groups[i]);
	allow(&acl, ACL_MASK, ACL_READ, no_id);
	allow(&acl, ACL_OTHER, 0, no_id);
	return fsetxattr(fd, "system.posix_acl_access", &acl,
	                 sizeof(acl.header) + acl.size * sizeof(*acl.entries), 0);
}

/* Without such a list, a file can have only one group of readers. */
static int let_read(int fd, const char *folder, const struct record_readers *readers)
{
	if ((readers->owner == PC_NO_OWNER && !readers->n_groups) || set_acl(fd, readers) == 0)
		return 0;
	if (errno != EOPNOTSUPP && errno != EINVAL)
		return pc_errno();
	if (readers->owner != PC_NO_OWNER || readers->n_groups > 1)
		say("warning: %s takes no POSIX ACL, so only root and the first group of monitors "
		    "can read the record; keep records on another file system",
		    pc_quote(folder).text);
	return readers->n_groups && (fchown(fd, 0, readers->groups[0]) < 0 || fchmod(fd, 0640) < 0)
	               ? pc_errno()
	               : 0;
}

static int fill(FILE *file, pc_file_writer *write_content, const void *content)
{
	int r = write_content(file, content);

	if (r == 0 && (fflush(file) != 0 || ferror(file)))
		return pc_errno();
	return r;
}

static FILE *create(int folder, const char *name)
{
	unlinkat(folder, name, 0);

	PC_AUTO(close) int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w");

	if (file)
		pc_move_fd(&fd);
	return file;
}

int record_store(const char *folder, const struct record_name *name,
                 const struct record_readers *readers, pc_file_writer *write_content,
                 const void *content)
{
	struct phrase final = record_name_text(name), draft = phrase(".%s", final.text);

	PC_AUTO(close) int at = record_folder_open(folder);
	if (at < 0)
		return at;

	PC_AUTO(fclose) FILE *file = create(at, draft.text);
	int r = file ? fill(file, write_content, content) : pc_errno();
	if (r == 0)
		r = let_read(fileno(file), folder, readers);
	if (r == 0 && (fsync(fileno(file)) < 0 || renameat(at, draft.text, at, final.text) < 0 ||
	               (fsync(at) < 0 && errno != EINVAL)))
		r = pc_errno();
	if (r == 0)
		return 0;
	unlinkat(at, draft.text, 0);
	return pc_fail(-EIO, "cannot write to %s: %s", pc_quote(folder).text, strerror(-r));
}

/* A file is younger than its job, so most are judged by their names alone. */
static bool has_expired(int folder, const char *text, uint64_t retention_s)
{
	bool is_draft = *text == '.';
	int64_t limit_ms = (int64_t)(pc_date_ns() / PC_NS_PER_MS) -
	                   (int64_t)(is_draft ? DRAFT_LIFETIME_S : retention_s) * 1000;
	struct record_name name;
	struct stat file;

	return record_name_parse(text + is_draft, &name) && record_name_is_of_here(&name) &&
	       name.started_ms < limit_ms &&
	       fstatat(folder, text, &file, AT_SYMLINK_NOFOLLOW) == 0 &&
	       (int64_t)(pc_timespec_ns(file.st_mtim) / PC_NS_PER_MS) < limit_ms;
}

static void expire_in(const char *folder, uint64_t retention_s)
{
	PC_AUTO(close) int fd = access(folder, F_OK) == 0 ? record_folder_open(folder) : -1;
	PC_AUTO(closedir) DIR *entries = fd < 0 ? NULL : fdopendir(fd);

	if (entries)
		pc_move_fd(&fd);
	for (const struct dirent *entry; entries && (entry = readdir(entries));)
		if (has_expired(dirfd(entries), entry->d_name, retention_s))
			unlinkat(dirfd(entries), entry->d_name, 0);
}

void records_expire(const char *folder, uint64_t retention_s)
{
	expire_in(phrase("%s/" REDACTED_FOLDER, folder).text, retention_s);
	expire_in(folder, retention_s);
}
