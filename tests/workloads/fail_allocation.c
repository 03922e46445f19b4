/*
 * For LD_PRELOAD: makes allocation number FAIL_ALLOCATION fail, counting from 1. It then creates
 * the file "allocation-failed", so a test knows when it has tried them all. FAIL_ONLY may name
 * the one program in which to do so.
 */
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>

#include "proto/base.h"

#define EXPORTED __attribute__((visibility("default")))

void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static atomic_long left;

__attribute__((constructor)) static void read_setting(void)
{
	const char *number = getenv("FAIL_ALLOCATION");
	const char *only = getenv("FAIL_ONLY");

	if (only && strcmp(only, program_invocation_short_name) != 0)
		return;
	left = number ? strtol(number, NULL, 10) : 0;
}

static bool must_fail(void)
{
	if (atomic_fetch_sub(&left, 1) != 1)
		return false;
	close(creat("allocation-failed", 0666));
	errno = ENOMEM;
	return true;
}

EXPORTED void *malloc(size_t size)
{
	return must_fail() ? NULL : __libc_malloc(size);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
	return must_fail() ? NULL : __libc_calloc(nmemb, size);
}

EXPORTED void *realloc(void *ptr, size_t size)
{
	return must_fail() ? NULL : __libc_realloc(ptr, size);
}
