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
 *   -ETIMEDOUT     the daemon does not answer
 *   -ESRCH         no such process, cgroup or session
 *   -EINVAL        a malformed argument
 *   -ELIBACC       the part of the library that writes profiles cannot be loaded
 *
 * Any thread may call any function, but only one at a time may use a given set, session or profile.
 * No function is a cancellation point.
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

/*
 * Regions count the calling thread between a begin and the end of the same name. They nest, and
 * their calls are summed by call path. A name is 1 to 255 bytes, and is copied. Finished calls
 * outlive the process, however it ends. If nothing can be counted, the first call says why on
 * stderr, and all calls fail quickly.
 *
 * An end that names an enclosing region ends it, abandons those inside it, and gives -EINVAL.
 */
int pc_region_begin(const char *name);
int pc_region_end(const char *name);

/*
 * A handle is a copy of a name that lasts for ever, and that the library knows by its address. Pass
 * it wherever a region's name is taken, and the call compares no strings. A literal in the main
 * program is as quick without one. If the name is invalid or memory is short, this returns the
 * name.
 */
const char *pc_region_handle(const char *name);

/* Phases are regions that count every thread. Call them from serial code: each asks the daemon. */
int pc_phase_begin(const char *name);
int pc_phase_end(const char *name);

/*
 * The totals so far of this process's regions and phases, as the JSON of a report file. Calls that
 * are still open add nothing to the counts. Release *ret with free(). It gives -ENODATA until a
 * region has begun.
 */
int pc_regions_report(char **ret);

/*
 * Tasks are for runtimes that switch between user-level threads. Each task has regions of its
 * own, which count only while it runs, on whichever thread.
 */
struct pc_task;

int pc_task_new(struct pc_task **ret);

/* Says that this thread now runs that task, or with NULL, its own code again. */
int pc_task_switch(struct pc_task *task);

/* The task must not be running on another thread. Its totals stay. Accepts NULL. */
void pc_task_free(struct pc_task *task);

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
	int64_t count;       /* negative only for an application counter that went down */
	double coverage;     /* the share of the time that it was counted, 0 to 1 */
	const char *reason;  /* "" if there is none */
	const char *unit;    /* "" for a plain count, "ns" for a clock */
	double scale;        /* count times scale is in unit */
	double margin;       /* of an estimate: half the width of its 95% interval, or else 0 */
	const char *sockets; /* such as "0-1" if it is the count of whole sockets, or else "" */
};

/* A metric, with the worst status of its events. The fields are as above. */
struct pc_metric_value {
	const char *name;
	double value; /* NAN if there is none, as when its divisor is 0; see reason */
	const char *unit;
	enum pc_status status;
	double coverage;
	const char *reason;
	double margin;
	const char *sockets;
};

/* The values of a list of events at one moment, in the list's order. */
struct pc_reading;

size_t pc_reading_size(const struct pc_reading *reading);

/* NULL past the last one. A value lasts as long as its reading. */
const struct pc_value *pc_reading_value(const struct pc_reading *reading, size_t index);

/* Works out one of its metrics. NULL past the last one. It lasts as long as its reading. */
const struct pc_metric_value *pc_reading_metric(const struct pc_reading *reading, size_t index);

uint64_t pc_reading_elapsed_ns(const struct pc_reading *reading);

/* Accepts NULL. */
void pc_reading_free(struct pc_reading *reading);

/* Counter sets: a list of events that this program starts, reads and stops */

struct pc_set;

enum pc_scope {
	PC_SCOPE_THREAD,  /* the one that opens the set; reads are as cheap as a region's */
	PC_SCOPE_PROCESS, /* every thread, present or future; each read asks the daemon */
};

/* NULL events are PC_EVENTS or the default list. Close *ret with pc_set_close(). */
int pc_set_open(const char *events, enum pc_scope scope, struct pc_set **ret);

/*
 * The same with metrics, as in "ipc, rate = page-faults / elapsed". The events that they need come
 * after the listed ones. With metrics, NULL events are none.
 */
int pc_set_open_metrics(const char *events, const char *metrics, enum pc_scope scope,
                        struct pc_set **ret);

/* Both count from zero. Starting a set that is running is an error. */
int pc_set_start(struct pc_set *set);
int pc_set_reset(struct pc_set *set);

/*
 * Both give the values since the start or the last reset. The reading belongs to the set, and
 * lasts until the set's next use. A stopped set keeps its values, and one that never started gives
 * -ENODATA. ret may be NULL.
 */
int pc_set_read(struct pc_set *set, const struct pc_reading **ret);
int pc_set_stop(struct pc_set *set, const struct pc_reading **ret);

/*
 * Adds the values to *total and resets the set, losing nothing in between. Set *total to NULL
 * before the first call, and free it with pc_reading_free().
 */
int pc_set_accumulate(struct pc_set *set, struct pc_reading **total);

/* Accepts NULL. */
void pc_set_close(struct pc_set *set);

/*
 * Application counters. One that is published as "solver.steps" is the event "app::solver.steps"
 * in regions and sets. A name is letters, digits and any of "_.-:", in any letter case.
 */
struct pc_counter;

/* One that you increment. A thread's regions and sets see only that thread's increments. */
int pc_counter_publish(const char *name, struct pc_counter **ret);

/* Accepts NULL. While nobody measures the counter, this only tests a flag. */
void pc_counter_add(struct pc_counter *counter, int64_t amount);

/* These are read by whichever thread measures, and only then. ret may be NULL. */
int pc_counter_publish_variable(const char *name, const int64_t *variable, struct pc_counter **ret);
int pc_counter_publish_callback(const char *name, int64_t (*callback)(void *data), void *data,
                                struct pc_counter **ret);

/* After this, the variable or callback is never used again. Accepts NULL. */
void pc_counter_withdraw(struct pc_counter *counter);

/* Sessions: counting that the daemon does, on this process or on something else */

struct pc_session;

enum pc_target {
	PC_TARGET_PROCESS, /* with all its threads, and the children it starts from now on */
	PC_TARGET_THREAD,
	PC_TARGET_CGROUP,
	PC_TARGET_CPUS,
	PC_TARGET_MACHINE,
	PC_TARGET_JOB, /* a batch job's cgroup */
};

enum pc_session_flag {
	PC_SESSION_KEEP = 1 << 0,    /* outlive the handle and this process, until stopped */
	PC_SESSION_ON_EXEC = 1 << 1, /* begin at the target's next exec */
	PC_SESSION_TREE = 1 << 2,    /* also count the descendants that are already running */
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
	const char *cgroup;  /* relative to the cgroup v2 root, or a full path */
	const char *cpus;    /* such as "0-3,8" */
	const char *job;     /* its id; NULL for the job that this process runs in */
	const char *metrics; /* as for pc_set_open_metrics(), or NULL */
};

/*
 * NULL options count the default events on this process. Free *ret with pc_session_free(). A
 * session that counts energy may wait up to a second, for a fresh reading to begin at.
 */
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

/* Profiles: which functions the work is in, over all threads and later children, with no signal */

struct pc_profile;

/* Zero what you do not set. */
struct pc_profile_options {
	size_t size; /* sizeof(struct pc_profile_options) */
	const char *
		path; /* of the file, in pprof's format; NULL for a new pc-profile-HOST-PID.pb.gz */
	const char *event; /* NULL for cycles, or the CPU clock where there is no PMU */
	uint64_t rate;     /* samples in a second of each thread's running; 0 for 1,000 */
};

/* options may be NULL. Any thread may use *ret, one at a time. Free it with pc_profile_free(). */
int pc_profile_start(const struct pc_profile_options *options, struct pc_profile **ret);

/* Each writes the file, with all since the start. Stop ends the sampling, and may be tried again.
 */
int pc_profile_flush(struct pc_profile *profile);
int pc_profile_stop(struct pc_profile *profile);

/* Ends the sampling, and writes nothing. Accepts NULL. */
void pc_profile_free(struct pc_profile *profile);

#pragma GCC visibility pop

#ifdef __cplusplus
}

namespace pcclient
{

/* Counts until the end of its scope. The name must last that long. */
template <int (*begin)(const char *), int (*end)(const char *)> class scope
{
      public:
	explicit scope(const char *name) noexcept : name_(name), result_(begin(name))
	{
	}

	/* Even after a failure: a call that was dropped at a limit is still owed its end. */
	~scope()
	{
		end(name_);
	}

	scope(const scope &) = delete;
	scope &operator=(const scope &) = delete;

	/* How the begin went: 0 or a negative errno. */
	int result() const noexcept
	{
		return result_;
	}

      private:
	const char *name_;
	int result_;
};

/* As in: pcclient::region counted("solve"); */
using region = scope<pc_region_begin, pc_region_end>;
using phase = scope<pc_phase_begin, pc_phase_end>;

} // namespace pcclient
#endif

#endif
