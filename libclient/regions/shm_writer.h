/* This process's region table. A forked child finds all of it gone, and makes its own. */
#pragma once

#include <limits.h>
#include <pthread.h>

#include "libclient/counters/self_counters.h"
#include "libclient/papi_private/papi_private.h"
#include "libclient/regions/shm_format.h"
#include "libclient/results/result.h"
#include "proto/error.h"

struct pc_shm_writer {
	_Atomic int
		state; /* 0 before the first use, then 1, or the negative errno of the failure */
	pthread_mutex_t lock;
	char failure[PC_MESSAGE_SIZE];
	_Atomic uint64_t next_try_ns;
	bool is_late; /* the daemon did not answer at first, so calls have been missed */

	struct pc_table_header *table;
	size_t n_events; /* the table's copy is open to the program's stray writes */
	struct pc_arena arena;
	struct pc_formulas formulas; /* in that */
	uint64_t session, epoch;
	uint64_t started_date_ns;
	uint64_t started_ns;
	char note[PC_MESSAGE_SIZE]; /* what the default events lack */
	bool was_asked_for_file;
	bool is_in_forked_child;
	bool is_for_papi; /* the PAPI library chose its events, and alone writes its report */
	char events[PC_EVENT_LIST_MAX + 1];
	char output[2 * PATH_MAX]; /* PC_OUTPUT as an absolute path */

	size_t n_thread_trees;
	struct pc_record *idle_threads, *idle_tasks; /* linked through successor */
};

/* Sets the table up on the first call. If that fails, it warns once, and then fails quickly. It
 * tries again from time to time only if the daemon did not answer. */
int pc_shm_writer_get(struct pc_shm_writer **ret);

/* NULL unless this process has a table. */
struct pc_shm_writer *pc_shm_writer_if_any(void);

/* Opens the table's events. If it has none, or on failure, they read only the clock. */
void pc_shm_writer_open_counters(const struct pc_shm_writer *writer,
                                 struct pc_self_counters *counters, enum pc_scope scope);

/* Zeroed records in a row, still unused, or NULL if the table is full. Takes no lock. */
struct pc_record *pc_shm_writer_claim(struct pc_shm_writer *writer, size_t count);
uint32_t pc_shm_writer_index(const struct pc_shm_writer *writer, const struct pc_record *record);

void pc_table_event_make_partial(struct pc_table_event *event, const char *reason);
void pc_shm_writer_note_drop(struct pc_shm_writer *writer, enum pc_drop why);

/* An empty call tree, or one that an earlier thread or task has finished with. NULL if none is
 * left. */
struct pc_record *pc_shm_writer_take_tree(struct pc_shm_writer *writer, enum pc_record_kind kind);
void pc_shm_writer_return_tree(struct pc_shm_writer *writer, struct pc_record *root);

/* What pc_papi_take_regions() was given, or NULL. */
extern int (*pc_papi_writer)(const struct pc_result *result);
