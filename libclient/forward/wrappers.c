/*
 * The functions of libc that the preloaded library stands in for. libc has none for
 * perf_event_open, so programs reach that through syscall().
 *
 * On x86-64 and arm64, integers are passed alike whether or not a function is variadic.
 */
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "libclient/forward/events.h"
#include "libclient/forward/paranoid.h"
#include "libclient/interpose/dynamic_section.h"
#include "libclient/interpose/loaded_object.h"

typedef long next_function(long first, ...);

/*
 * These are called from signal handlers, in forked children and while malloc() starts up, where
 * dlsym() is not safe. The search needs no lock, as it ends at libc, before any library that could
 * be unloaded.
 */
static next_function *find_next(const char *symbol, void *_Atomic *known)
{
	const struct link_map *map = _r_debug.r_map;
	void *found = *known;

	if (found)
		return (next_function *)found;
	while (map && map->l_ld != _DYNAMIC)
		map = map->l_next;
	while (!found && map && (map = map->l_next))
		found = pc_link_map_symbol(map, symbol);
	if (!found) /* glibc has them all */
		abort();
	*known = found;
	return (next_function *)found;
}

#define NEXT(symbol)                        \
	__extension__({                     \
		static void *_Atomic known; \
		find_next(#symbol, &known); \
	})

/* Under a name of its own in C, since libc's headers may declare or redirect the real one. */
#define WRAPPER(type, symbol, ...)                                  \
	PC_EXPORT type wrap_##symbol(__VA_ARGS__) __asm__(#symbol); \
	type wrap_##symbol(__VA_ARGS__)

WRAPPER(long, syscall, long number, long a, long b, long c, long d, long e, long f)
{
	long result;

	if (number == SYS_perf_event_open && events_open((struct perf_event_attr *)a, (pid_t)b,
	                                                 (int)c, (int)d, (unsigned long)e, &result))
		return result;
	if (number == SYS_close)
		events_note_close((int)a);
	return NEXT(syscall)(number, a, b, c, d, e, f);
}

WRAPPER(int, close, int fd)
{
	events_note_close(fd);
	return (int)NEXT(close)(fd);
}

WRAPPER(int, prctl, int option, long a, long b, long c, long d)
{
	if (option == PR_TASK_PERF_EVENTS_ENABLE || option == PR_TASK_PERF_EVENTS_DISABLE)
		events_switch_own(option == PR_TASK_PERF_EVENTS_ENABLE);
	return (int)NEXT(prctl)(option, a, b, c, d);
}

#define WRAP_OPEN(symbol)                                              \
	WRAPPER(int, symbol, const char *path, int flags, mode_t mode) \
	{                                                              \
		int fd = (int)NEXT(symbol)((long)path, flags, mode);   \
                                                                       \
		paranoid_show_level(path, fd);                         \
		return fd;                                             \
	}

#define WRAP_OPENAT(symbol)                                                        \
	WRAPPER(int, symbol, int folder, const char *path, int flags, mode_t mode) \
	{                                                                          \
		int fd = (int)NEXT(symbol)(folder, path, flags, mode);             \
                                                                                   \
		paranoid_show_level(path, fd);                                     \
		return fd;                                                         \
	}

#define WRAP_FOPEN(symbol)                                           \
	WRAPPER(FILE *, symbol, const char *path, const char *mode)  \
	{                                                            \
		FILE *file = (FILE *)NEXT(symbol)((long)path, mode); \
                                                                     \
		paranoid_show_level(path, file ? fileno(file) : -1); \
		return file;                                         \
	}

WRAP_OPEN(open)
WRAP_OPEN(open64)
WRAP_OPEN(__open_2)
WRAP_OPEN(__open64_2)
WRAP_OPENAT(openat)
WRAP_OPENAT(openat64)
WRAP_OPENAT(__openat_2)
WRAP_OPENAT(__openat64_2)
WRAP_FOPEN(fopen)
WRAP_FOPEN(fopen64)
