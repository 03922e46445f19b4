/* The targets of all watches, by id, by path and by job, and the expiry of those that finish. */
#pragma once

#include "daemon/watches/watch_target.h"

enum {
	WATCH_FINISHED_MAX = 10000, /* over all watches; beyond that, the oldest go early */
};

struct watch {
	struct watch_config config;
	struct evlist *evlist;
	struct cgroup_tracker *tracker;

	/* For cgroups under the BPF method; otherwise empty. */
	struct bpf_source *source;
	struct birth_listener *births;
	struct charge charge;

	struct watch_target *by_path; /* all but the superseded */
	size_t n_in_state[WATCH_TARGET_NEW + 1];
	uint64_t refusals;
	char *failure; /* why it cannot start, or why it last refused a watch target */
};

int watch_table_open(void);
void watch_table_close(void);

/* NULL without memory. */
struct watch_target *watch_table_add(struct watch *watch, const char *path, int cpu,
                                     bool is_superseded);
void watch_table_drop(struct watch_target *watched);
void watch_table_move(struct watch_target *watched, struct watch *to);

struct watch_target *watch_table_find(const struct watch *watch, const char *path);

/* The first watch target, of any watch, whose id is at least this. NULL if there is none. */
struct watch_target *watches_target_from(uint64_t id);
struct watch_target *watches_target_after(const struct watch_target *watched);

/* The first of a job's, or NULL. The others follow through next_of_job, in the order of their ids.
 */
struct watch_target *watch_table_of_job(const char *id);
void watch_table_set_job(struct watch_target *watched, struct job job);

/* A watch target is in at most one queue, or with NULL in none. Each has the oldest first. */
void watch_table_enqueue(struct watch_target *watched, struct watch_target **queue);

/* After its state has changed. */
void watch_table_recount(const struct watch_target *watched, enum watch_target_state before);

/* For one that has just finished. This may drop another that finished earlier. */
void watch_table_retire(struct watch_target *watched);

/* For a restart: a new watch target that has finished. NULL if there is no room. */
struct watch_target *watch_table_recall(struct watch *watch, const char *path, bool is_superseded,
                                        uint64_t finished_ns);

/* For when the retention may have changed. */
void watch_table_check_expiry(void);

/* There is one observer, or NULL. The interval is what has just been read, or NULL. */
typedef void watch_target_observer(struct watch_target *watched, const struct interval *interval,
                                   bool is_dropped);
void watches_observe(watch_target_observer *callback);
void watches_announce(struct watch_target *watched, const struct interval *interval);
