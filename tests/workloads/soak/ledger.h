/*
 * What the soak knows of itself without the library: the file "ledger", with a JSON object on each
 * line, and the bounds within which a count of page faults has to lie.
 */
#pragma once

#include "proto/base.h"
#include "proto/text.h"

/* A number below the limit, from this thread's own sequence. */
unsigned choose(unsigned limit);
void choose_from(uint64_t seed);

/* Appends a line of this kind. The format gives its further keys. */
void ledger_write(const char *kind, const char *format, ...) PC_PRINTF(2);

/* Prints a line on stdout, and notes that it did. */
void ledger_print(void);

/* The last line of a process. Its other threads then stop at their next line, and tear none. */
void ledger_close(const char *how);

/* Notes a broken promise, or a failure of the soak's own, and aborts. */
_Noreturn void broken(const char *format, ...) PC_PRINTF(1);

#define REQUIRE(condition) ((condition) ? (void)0 : broken("%s: %m", #condition))

/*
 * No library can keep its hands off a descriptor that is closed and reused in the middle of one of
 * its calls. So whoever uses descriptors holds this lock, which nests, and whoever closes those of
 * others holds it alone.
 */
void descriptors_hold(void);
void descriptors_hold_alone(void);
void descriptors_release(void);

/* A forked child starts with no lock held and no work done. */
void ledger_start_process(void);

/* Work of known size: more pages than the checker allows for what else may fault. */
void work(void);
void note_work(unsigned pages);

/* Things after which a value need not be exact, or may include a child's work. */
void note_closing(void);
void note_jump(void);
void note_fork(void);

enum reach {
	REACH_THREAD,
	REACH_PROCESS,
	REACH_CHILDREN, /* the process, and the children that it starts */
};

/*
 * The lower bound is the known work between the two calls of the library. The upper one is what
 * getrusage() saw from before the first until after the second, so it includes the faults of a
 * growing stack, of copy-on-write and of the library itself.
 */
struct bounds {
	enum reach reach;
	long faults_before;
	uint64_t own_work_before, work_begun_before;
	uint64_t low;
	unsigned upsets_before, forks_before;
};

struct bounds bounds_before_begin(enum reach reach);
void bounds_after_begin(struct bounds *bounds);
void bounds_before_end(struct bounds *bounds);

/* The keys "low", "high" and "upset" of a line. */
struct phrase bounds_after_end(const struct bounds *bounds);
