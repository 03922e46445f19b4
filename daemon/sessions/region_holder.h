/*
 * Holds one process's region table: the shared memory in which its threads sum their regions. The
 * daemon never reads the table. It only keeps it, so that the totals outlive the process.
 *
 * Clients list, read and stop a table as they do any session, so a holder belongs to a session,
 * which gives it an id and a lifetime.
 */
#pragma once

#include "daemon/counting/counters.h"

struct region_holder {
	/* Saved, by region_holder_save(). */
	int table;             /* a memfd, whose size is sealed so that no mapping can ever fault */
	uint64_t collector_id; /* of the session whose results include the table, or 0 */

	/* Not saved. For threads that have descriptors from the last daemon, or NULL. */
	struct pmu_demand *demand;
};

/* With an empty table. */
int region_holder_new(struct region_holder **ret);
void region_holder_free(struct region_holder *holder);

/* Each returns a new descriptor of the table. Only the process itself may have the first. */
int region_holder_open_writable(const struct region_holder *holder);
int region_holder_open_read_only(const struct region_holder *holder);

/* What the table takes just now. */
uint64_t region_holder_memory(const struct region_holder *holder);

/*
 * Fd exports do not pass to the next daemon, so after a restart the holder has monitoring leave
 * room for the events that the process's threads count. Call mux_replan() after either.
 */
void region_holder_claim_counters(struct region_holder *holder, uid_t owner, pid_t process,
                                  const struct open_list *open_list);
void region_holder_release_counters(struct region_holder *holder);

/* It shares its session's message. The table is in the fd store, under that session's id. */
void region_holder_save(const struct region_holder *holder, Saved__Session *saved);
int region_holder_restore(const Saved__Session *saved, uint64_t session_id,
                          const struct inherited_fds *fds, struct region_holder **ret);
