#include "cli/job_record_names.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>

#include "libclient/requests/socket_path.h"
#include "libclient/support/file_names.h"
#include "proto/records_folder.h"

#define TIME_FORMAT "%Y%m%dT%H%M%S"

struct record_name record_name_here(const char *job, int64_t started_ms)
{
	struct record_name name = { .started_ms = started_ms };
	struct utsname system = { 0 };

	uname(&system);
	snprintf(name.job, sizeof(name.job), "%s", job);
	snprintf(name.host, sizeof(name.host), "%s", *system.nodename ? system.nodename : "_");
	for (char *bad; (bad = strpbrk(name.host, "/@"));)
		*bad = '_';
	return name;
}

bool record_name_is_of_here(const struct record_name *name)
{
	static struct record_name here;

	if (!*here.host)
		here = record_name_here("", 0);
	return strcmp(name->host, here.host) == 0;
}

struct phrase record_name_text(const struct record_name *name)
{
	time_t seconds = (time_t)(name->started_ms / 1000);
	struct tm parts;
	char start[32] = "";

	if (gmtime_r(&seconds, &parts))
		strftime(start, sizeof(start), TIME_FORMAT, &parts);
	return phrase("%s@%s@%s.%03dZ.json", name->job, name->host, start,
	              (int)(name->started_ms % 1000));
}

bool record_name_parse(const char *text, struct record_name *ret)
{
	struct record_name name = { 0 };
	struct tm parts = { 0 };
	char start[32];
	uint64_t ms;

	_Static_assert(PC_JOB_ID_MAX == 64, "the format has this length");
	const char *rest = sscanf(text, "%64[^@]@%64[^@]@%31s", name.job, name.host, start) == 3
	                           ? strptime(start, TIME_FORMAT ".", &parts)
	                           : NULL;
	if (!rest || !pc_text_to_number(phrase("%.3s", rest).text, 999, &ms))
		return false;
	name.started_ms = (int64_t)timegm(&parts) * 1000 + (int64_t)ms;
	if (*text == '.' || strcmp(record_name_text(&name).text, text) != 0)
		return false;
	*ret = name;
	return true;
}

const char *job_records_folder(struct pc_arena *arena, const char *setting)
{
	return pc_format_path(arena, "%s", pc_records_folder(pc_socket_path(), setting).text);
}

static bool is_closed(const char *path)
{
	return faccessat(AT_FDCWD, path, R_OK, 0) < 0 && errno == EACCES;
}

const char *record_path_for_caller(struct pc_arena *arena, const char *path)
{
	const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
	PC_AUTO(pc_arena_clear) struct pc_arena scratch = { 0 };
	struct record_name name;

	if (!record_name_parse(base, &name) || !is_closed(path))
		return path;

	const char *copy = pc_format_path(&scratch, "%.*s" REDACTED_FOLDER "/%s",
	                                  (int)(base - path), path, base);
	arena->has_failed |= scratch.has_failed;
	return faccessat(AT_FDCWD, copy, R_OK, 0) == 0 ? pc_format_path(arena, "%s", copy) : NULL;
}

const char *job_plain_id(struct pc_arena *arena, const char *id)
{
	const char *rest = id + (strncasecmp(id, "job_", 4) == 0 ? 4 : 0);

	return isdigit((unsigned char)*rest)
	               ? pc_arena_format(arena, "%.*s", (int)strcspn(rest, "."), rest)
	               : id;
}
