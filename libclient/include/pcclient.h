/*
 * libpcclient: CPU performance counters for plain users, through the pcd daemon.
 *
 * Nothing needs setting up. The environment may name the daemon's socket (PC_SOCKET) and the
 * default events (PC_EVENTS).
 *
 * Functions that return int give 0 or a negative errno, and leave their outputs alone on failure:
 *
 *   -ENOENT        unknown event
 *   -EOPNOTSUPP    this machine cannot count it
 *   -EACCES        you may not count it
 *   -EDQUOT        over your quota
 *   -ECONNREFUSED  no daemon
 *   -ESRCH         no such process, cgroup or session
 *   -EINVAL        a malformed argument
 *
 * Any thread may call any function, but only one at a time may use a given handle.
 */
#ifndef PCCLIENT_H
#define PCCLIENT_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* This thread's last failure, as a sentence with its remedy. Valid until its next call here. */
const char *pc_last_error(void);

/* Values */

/* Each outranks those before it. */
enum pc_status {
	PC_EXACT,       /* counted all the time */
	PC_ESTIMATED,   /* scaled up from coverage */
	PC_PARTIAL,     /* something is known to be missing; see reason */
	PC_NOT_COUNTED, /* count means nothing; see reason */
};

/* Always allocated by the library, so later versions may add fields at the end. */
struct pc_value {
	const char *event; /* as you spelled it */
	const char *mode;  /* "user", "kernel" or "user+kernel" */
	enum pc_status status;
	uint64_t count;
	double coverage;    /* the share of the time that it was counted, 0 to 1 */
	const char *reason; /* "" if there is none */
	const char *unit;   /* "" for a plain count, "ns" for a clock */
	double scale;       /* count times scale is in unit */
};

/* The values of a list of events at one moment, in the list's order. */
struct pc_reading;

size_t pc_reading_size(const struct pc_reading *reading);

/* NULL past the last one. A value lasts as long as its reading. */
const struct pc_value *pc_reading_value(const struct pc_reading *reading, size_t index);

uint64_t pc_reading_elapsed_ns(const struct pc_reading *reading);

/* Accepts NULL. */
void pc_reading_free(struct pc_reading *reading);

/* Sessions: counting that the daemon does, on this process or on something else */

struct pc_session;

enum pc_target {
	PC_TARGET_PROCESS, /* with all its threads, and the children it starts from now on */
	PC_TARGET_THREAD,
	PC_TARGET_CGROUP,
	PC_TARGET_CPUS,
	PC_TARGET_MACHINE,
};

enum pc_session_flag {
	PC_SESSION_KEEP = 1 << 0,    /* outlive the handle and this process, until stopped */
	PC_SESSION_ON_EXEC = 1 << 1, /* begin at the target's next exec */
};

/* Zero what you do not set. */
struct pc_session_options {
	size_t size;        /* sizeof(struct pc_session_options) */
	const char *events; /* as perf spells them; NULL for PC_EVENTS or the default list */
	const char *name;   /* to find it by, or NULL */
	enum pc_target target;
	unsigned flags;
	const pid_t *pids; /* the processes or the thread; none for the caller */
	size_t n_pids;
	const char *cgroup; /* relative to the cgroup v2 root, or a full path */
	const char *cpus;   /* such as "0-3,8" */
};

/* NULL options count the default events on this process. Free *ret with pc_session_free(). */
int pc_session_start(const struct pc_session_options *options, struct pc_session **ret);

/*
 * Finds a session of yours by its name, or its id in decimal. NULL finds the one that counts this
 * process's parent, else your only one. Free *ret with pc_session_free().
 */
int pc_session_find(const char *id_or_name, struct pc_session **ret);

uint64_t pc_session_id(const struct pc_session *session);

/*
 * Each gives the values since the start or the last reset; free them with pc_reading_free().
 * Then reset begins again from zero, losing nothing in between, and stop ends the session.
 * ret may be NULL.
 */
int pc_session_read(struct pc_session *session, struct pc_reading **ret);
int pc_session_reset(struct pc_session *session, struct pc_reading **ret);
int pc_session_stop(struct pc_session *session, struct pc_reading **ret);

/* Also stops a session that this handle started without PC_SESSION_KEEP. Accepts NULL. */
void pc_session_free(struct pc_session *session);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
