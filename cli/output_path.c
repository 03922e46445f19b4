#include "cli/output_path.h"

#include <elf.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "libclient/support/file_names.h"
#include "libclient/support/job_environment.h"
#include "libclient/support/whole_file.h"
#include "proto/error.h"
#include "proto/text.h"

const struct format *output_path_format(const struct options *options)
{
	const char *name = options->output_path;

	if (!name || options->format != &format_table)
		return options->format;
	if (pc_names_folder(name) || strcasecmp(pc_path_extension(name), ".json") == 0)
		return &format_json;
	return strcasecmp(pc_path_extension(name), ".csv") == 0 ? &format_csv : &format_table;
}

struct expansion {
	char *path;
	bool has_rank;
	bool has_new_folder; /* whose name the user cannot have known */
};

/* Empty for a letter that stands for nothing, so that "100%.txt" is a plain name. */
static struct phrase placeholder(char letter, const char *host)
{
	int32_t rank = pc_launched_rank();
	struct phrase job = phrase("%s", *pc_own_job() ? pc_own_job() : "none");

	for (char *slash; (slash = strchr(job.text, '/'));)
		*slash = '_';
	switch (letter) {
	case 'r':
		return phrase("%d", rank < 0 ? 0 : rank);
	case 'p':
		return phrase("%d", getpid());
	case 'h':
		return phrase("%s", host);
	case 'j':
		return job;
	default:
		return phrase("%s", letter == '%' ? "%" : "");
	}
}

static struct expansion expand(struct pc_arena *arena, const char *pattern, const char *host)
{
	struct expansion expansion = { .path = pc_format_path(arena, "%s", "") };

	for (const char *percent; (percent = strchr(pattern, '%'));) {
		struct phrase value = placeholder(percent[1], host);

		expansion.path =
			pc_format_path(arena, "%s%.*s%s", expansion.path, (int)(percent - pattern),
		                       pattern, *value.text ? value.text : "%");
		expansion.has_rank |= percent[1] == 'r';
		expansion.has_new_folder |= *value.text && strchr(percent, '/');
		pattern = percent + (*value.text ? 2 : 1);
	}
	expansion.path = pc_format_path(arena, "%s%s", expansion.path, pattern);
	return expansion;
}

/* Each one that a slash follows. */
static int make_folders(char *path)
{
	int r = 0;

	for (char *slash = path; r == 0 && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (mkdir(path, 0777) < 0 && !pc_names_folder(path))
			r = pc_fail(-EIO, "cannot make the folder %s: %m", pc_quote(path).text);
		*slash = '/';
	}
	return r;
}

static int reserve_in_folder(struct output_path *file, const char *stem, const char *extension)
{
	PC_AUTO(free) char *path = NULL;

	int r = pc_arena_check(&file->arena);
	if (r < 0)
		return r;
	r = pc_claim_name(stem, extension, &path);
	if (r < 0)
		return pc_fail(-EIO, "cannot write in %s: %s", pc_quote(file->path).text,
		               strerror(-r));
	file->path = pc_format_path(&file->arena, "%s", path);
	file->is_reserved = true;
	return pc_arena_check(&file->arena);
}

/* /dev/stdout may lead to a regular file. */
static bool names_stream(const char *path)
{
	static const char *const descriptors[] = { "/dev/std", "/dev/fd/", "/proc/" };

	return pc_names_special_file(path) ||
	       pc_text_starts_with_any(path, descriptors, PC_LENGTH(descriptors));
}

/* The habit of "cc -o PROGRAM" must not cost anyone their program. */
static bool holds_program(const char *path)
{
	char start[sizeof(ELFMAG)];

	return !names_stream(path) && pc_read_line(start, sizeof(start), "%s", path) == 0 &&
	       strcmp(start, ELFMAG) == 0;
}

int output_path_choose(const char *name, const char *prefix, const char *extension,
                       struct output_path *file)
{
	struct pc_arena *arena = &file->arena;
	int32_t rank = pc_launched_rank();
	struct utsname system = { 0 };

	if (!*name)
		return pc_fail(-EINVAL, "-o was given an empty name; name a file or a folder");
	uname(&system);
	struct expansion expansion = expand(arena, name, system.nodename);
	bool is_folder = pc_names_folder(expansion.path);

	file->path = expansion.path;
	int r = pc_arena_check(arena);
	if (r == 0 && (is_folder || expansion.has_new_folder))
		r = make_folders(expansion.path);
	if (r < 0)
		return r;
	if (holds_program(file->path))
		return pc_fail(-EINVAL, "%s is a program; give -o another name for the results",
		               pc_quote(file->path).text);
	if (is_folder)
		return reserve_in_folder(
			file, pc_stem_in_folder(arena, file->path, prefix, rank, system.nodename),
			extension);
	if (rank < 0 || pc_launch_size() == 1 || expansion.has_rank || names_stream(file->path))
		return 0;

	file->is_reserved = true;
	return shared_name_begin(&file->shared, arena, expansion.path, rank, &file->path);
}

void output_path_settle(struct output_path *file)
{
	if (file->shared.wanted)
		file->path = shared_name_settle(&file->shared, file->path);
	file->is_reserved = false;
}

void output_path_clear(struct output_path *file)
{
	struct stat status;

	if (file->is_reserved && lstat(file->path, &status) == 0 && S_ISREG(status.st_mode) &&
	    !status.st_size)
		unlink(file->path);
	pc_arena_clear(&file->arena);
}
