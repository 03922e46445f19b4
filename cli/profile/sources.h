/*
 * The text of source lines. The paths come from a profile, which may be anyone's, and the text may
 * go into a page that the reader sends back. So only what is named like the source of a compiled
 * language is read, wherever its links lead.
 */
#pragma once

#include "libclient/results/result.h"

enum source_status {
	SOURCE_NO_LINE,
	SOURCE_FOUND,
	SOURCE_NEWER, /* than the profile. Only these two have text. */
	SOURCE_SHORTER,
	SOURCE_MISSING,
	SOURCE_UNREADABLE,
	SOURCE_REFUSED,
	SOURCE_PRIVATE,
	SOURCE_STATUSES,
};

/* Start from zero, but for the first three. */
struct sources {
	struct pc_arena *arena;
	int64_t profile_ns; /* its date, or 0 */
	bool skips_private; /* files whose mode does not let everyone read them */

	struct pc_map *files;
	size_t bytes_read;
	struct pc_texts paths[SOURCE_STATUSES]; /* of the lines that have had each status */
};

struct source_line {
	const char *text; /* trimmed, and cut if it is very long */
	enum source_status status;
};

struct source_line sources_line(struct sources *sources, const char *path, int64_t line);

/* A fixed word, for scripts. */
const char *source_status_name(enum source_status status);

/* A sentence for each reason why some of the lines so far lack their true text. */
struct pc_texts sources_notes(const struct sources *sources);
