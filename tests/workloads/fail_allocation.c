/*
 * For LD_PRELOAD: makes allocation number FAIL_ALLOCATION fail, counting from 1. It then creates
 * the file "allocation-failed", so a test knows when it has tried them all. FAIL_ONLY may name
 * the one program in which to do so.
 *
 * libdw crashes if the small table of a unit of DWARF gets no memory. The writer sees first that a
 * mebibyte is free, which says nothing here. So FAIL_LIBDW_FROM spares libdw's smaller allocations.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>

#include "proto/base.h"

#define EXPORTED __attribute__((visibility("default")))

void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static atomic_long left;
static size_t libdw_from;

__attribute__((constructor)) static void read_setting(void)
{
	const char *number = getenv("FAIL_ALLOCATION");
	const char *only = getenv("FAIL_ONLY");
	const char *bytes = getenv("FAIL_LIBDW_FROM");

	if (only && strcmp(only, program_invocation_short_name) != 0)
		return;
	libdw_from = bytes ? strtoul(bytes, NULL, 10) : 0;
	left = number ? strtol(number, NULL, 10) : 0;
}

static bool is_spared(size_t size, const void *caller)
{
	Dl_info place;

	return size < libdw_from && dladdr(caller, &place) && strstr(place.dli_fname, "/libdw");
}

static bool must_fail(size_t size, const void *caller)
{
	if (left <= 0 || is_spared(size, caller) || atomic_fetch_sub(&left, 1) != 1)
		return false;
	close(creat("allocation-failed", 0666));
	errno = ENOMEM;
	return true;
}

EXPORTED void *malloc(size_t size)
{
	return must_fail(size, __builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
	return must_fail(nmemb * size, __builtin_return_address(0)) ? NULL
	                                                            : __libc_calloc(nmemb, size);
}

EXPORTED void *realloc(void *ptr, size_t size)
{
	return must_fail(size, __builtin_return_address(0)) ? NULL : __libc_realloc(ptr, size);
}
