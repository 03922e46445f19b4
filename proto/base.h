/* Ownership and small helpers, for every part of the project. Macros and inline code only. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define PC_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define PC_HOT static inline __attribute__((always_inline))
#define PC_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define PC_NS_PER_MS UINT64_C(1000000)
#define PC_NS_PER_S UINT64_C(1000000000)

/* PC_AUTO(destructor) runs the destructor on a variable that goes out of scope. */
#define PC_AUTO(destructor) __attribute__((cleanup(destructor##_at_exit), unused))

#define PC_DEFINE_AUTO(type, destructor)                                 \
	static inline void destructor##_at_exit(__typeof__(type) *value) \
	{                                                                \
		if (*value)                                              \
			destructor(*value);                              \
	}

/* Hands a pointer to a new owner, and leaves nothing for PC_AUTO to free. */
#define PC_MOVE(pointer)                                \
	__extension__({                                 \
		__typeof__(pointer) moved_ = (pointer); \
		(pointer) = NULL;                       \
		moved_;                                 \
	})

PC_DEFINE_AUTO(FILE *, fclose)

static inline void free_at_exit(void *pointer)
{
	free(*(void **)pointer);
}

static inline void close_at_exit(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

static inline int pc_move_fd(int *fd)
{
	int moved = *fd;

	*fd = -1;
	return moved;
}

/* The last call's failure, as a negative errno. */
static inline int pc_errno(void)
{
	return errno > 0 ? -errno : -EIO;
}

static inline uint64_t pc_timespec_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * PC_NS_PER_S + (uint64_t)time.tv_nsec;
}

static inline struct timespec pc_ns_timespec(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / PC_NS_PER_S), (long)(ns % PC_NS_PER_S) };
}

static inline uint64_t pc_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return pc_timespec_ns(now);
}

/* Since 1970. */
static inline uint64_t pc_date_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return pc_timespec_ns(now);
}

static inline const char *pc_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
