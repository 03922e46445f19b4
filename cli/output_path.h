/*
 * Where -o leads: a file, a folder, or a pattern with %r, %p, %h and %j.
 *
 *	PC_AUTO(output_path_clear) struct output_path file = { 0 };
 *
 *	output_path_choose(name, "pc-report", ".json", &file);    before the command runs
 *	write to file.path, in place or by renaming a draft
 *	output_path_settle(&file);                                 file.path is now final
 */
#pragma once

#include "cli/options.h"
#include "cli/shared_name.h"

struct output_path {
	struct pc_arena arena;
	const char *path;
	bool is_reserved;          /* an empty file holds the name, and must not be left behind */
	struct shared_name shared; /* if other ranks may have been given the same name */
};

/* That of an option; or else that of -o's extension, JSON for a folder, or the table. */
const struct format *output_path_format(const struct options *options);

/* The prefix and the extension name the file if it goes into a folder. No file is emptied. */
int output_path_choose(const char *name, const char *prefix, const char *extension,
                       struct output_path *file);

/* Call it once the results have been written and flushed. */
void output_path_settle(struct output_path *file);

void output_path_clear(struct output_path *file);

static inline void output_path_clear_at_exit(struct output_path *file)
{
	output_path_clear(file);
}
