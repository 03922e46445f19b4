/*
 * systemd's file descriptor store. What is in it stays open, and so goes on counting, while the
 * daemon is away. Descriptors go in as named batches, and come out when the last holder lets go.
 *
 * systemd drops what is over its cap without a word, so the count is kept here. It also takes its
 * time, so nothing here waits for it.
 */
#pragma once

#include "daemon/state.h"
#include "proto/passing.h"

/* The first letter of a batch's name. The rest is a number in hexadecimal. */
enum fd_batch_kind {
	BATCH_STATE_LOG = 'j',    /* its generation */
	BATCH_REGION_TABLE = 't', /* its session's id */
	BATCH_EVENTS = 'e',       /* the id of the first */
	BATCH_PROGRAM_PART = 'b', /* as daemon/bpf/program.h names it */
};

enum {
	FDSTORE_FOR_STATE_LOGS = 4, /* entries that nothing else may take */
};

struct fd_batch;

/* Takes what systemd passed, before anything else is opened. Returns the listener, or -1. */
int fdstore_inherit(void);

/* What systemd passed. A descriptor that is claimed becomes the caller's, or is -1. */
extern const struct inherited_fds fdstore_inherited;
int fdstore_claim_state_log(uint64_t *ret_generation);

/* Closes what was not claimed, and takes out of the fd store what nobody holds. */
void fdstore_sweep(void);

/* on_room is called when a batch that got -EAGAIN is worth another try. */
int fdstore_open(void (*on_room)(void));

/* Leaves everything in the fd store. */
void fdstore_close(void);

/* 0 without systemd, or if the unit has no fd store. */
size_t fdstore_capacity(void);
size_t fdstore_used(void);

/* Stores the descriptors, which stay the caller's, unless a batch of that name is there already. */
int fdstore_hold(enum fd_batch_kind kind, uint64_t number, const struct pc_fds *fds,
                 struct fd_batch **ret);
void fdstore_release(struct fd_batch *batch);
