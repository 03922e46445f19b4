/*
 * Phases are one more call tree, whose counters are a session of the daemon's on the whole process.
 * The daemon attaches to the threads that exist, and the kernel follows the rest.
 */
#include "libclient/regions/thread.h"

static struct phases {
	pthread_mutex_t lock;
	struct pc_cursor cursor;
	struct pc_self_counters counters;
	struct pc_counter_reading now[PC_ROW_MAX];
	struct pc_daemon_estimate by_daemon[1 + PC_REGION_DEPTH_MAX][PC_EVENTS_MAX];
} * phases;

static pthread_once_t once = PTHREAD_ONCE_INIT;

static void alloc_phases(void)
{
	phases = pc_alloc_unforked(sizeof(*phases));
}

static void read_counters(struct pc_counter_reading *row, enum pc_moment edge, size_t depth)
{
	phases->counters.estimates = phases->by_daemon[depth];
	pc_cursor_read_slowly(&phases->cursor, &phases->counters, row, edge);
}

static int begin(const char *name)
{
	int r = pc_cursor_enter(&phases->cursor, name);

	if (r == 0)
		read_counters(phases->cursor.open->start, PC_BEGINNING, phases->cursor.open->depth);
	return r;
}

static int end(const char *name)
{
	read_counters(phases->now, PC_ENDING, 0);
	return pc_cursor_end(&phases->cursor, name, phases->now);
}

static int prepare(struct pc_shm_writer *writer)
{
	int r = pc_cursor_open(&phases->cursor, writer, PC_RECORD_PHASES);

	if (r < 0)
		return r;
	phases->cursor.by_daemon = phases->by_daemon;
	pc_shm_writer_open_counters(writer, &phases->counters, PC_SCOPE_PROCESS);
	pc_cursor_note_counters(&phases->cursor, &phases->counters);
	return 0;
}

static int with_phases(int (*step)(const char *), const char *name)
{
	struct pc_shm_writer *writer = NULL;

	if (pc_is_in_slow_path())
		return 0;
	int r = pc_shm_writer_get(&writer);
	if (r < 0)
		return r;

	PC_INSIDE;
	/* The thread's state is what has the report written at exit. */
	r = pc_thread_alloc();
	if (r < 0)
		return r;
	pthread_once(&once, alloc_phases);
	if (!phases)
		return pc_fail_no_memory();

	pthread_mutex_lock(&phases->lock);
	if (!phases->cursor.root)
		r = prepare(writer);
	if (r == 0)
		r = step(name);
	pthread_mutex_unlock(&phases->lock);
	return r;
}

int pc_phase_begin(const char *name)
{
	return with_phases(begin, name);
}

int pc_phase_end(const char *name)
{
	return with_phases(end, name);
}
