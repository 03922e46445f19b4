/* cmocka, and what several tests need besides. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ftw.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "proto/base.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

#define EXIT_SKIP 77

#define assert_contains(text, part)                              \
	do {                                                     \
		if (!strstr(text, part))                         \
			fail_msg("'%s' lacks '%s'", text, part); \
	} while (0)

/* Writes folder/path, and the folders on the way. */
static inline void put_file(const char *folder, const char *path, const char *content)
{
	char full[PATH_MAX];

	snprintf(full, sizeof(full), "%s/%s", folder, path);
	for (char *slash = full; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(full, 0755);
	}

	PC_AUTO(fclose) FILE *file = fopen(full, "w");
	if (!file || fputs(content, file) < 0)
		abort();
}

static inline int remove_entry(const char *path, const struct stat *file, int kind,
                               struct FTW *walk)
{
	(void)file, (void)kind, (void)walk;
	return remove(path);
}

static inline int remove_tree(const char *folder)
{
	return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
