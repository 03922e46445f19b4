/* Reading a session, in each of the forms that the client needs. */
#pragma once

#include "libclient/counters/counter_reading.h"
#include "libclient/requests/channel.h"
#include "libclient/results/result.h"

/* As ReadRequest.Then in pcd.proto. */
enum pc_after_read {
	PC_THEN_CONTINUE,
	PC_THEN_RESET,
	PC_THEN_STOP,
};

struct pc_read {
	enum pc_after_read then;
	enum pc_breakdown breakdown;
	bool is_interval;        /* only what came since this connection's last such read */
	bool follows_interval;   /* there has been one */
	bool *ret_has_no_tables; /* unless NULL: whether it surely has no regions to ask for */
};

/* The counts and metrics, with no regions yet. */
int pc_request_result(struct pc_channel *channel, uint64_t id, struct pc_read read,
                      struct pc_arena *arena, struct pc_result **ret);

/* For the public calls. ret may be NULL. */
int pc_request_reading(struct pc_channel *channel, uint64_t id, enum pc_after_read then,
                       struct pc_reading **ret);

int pc_request_stop(struct pc_channel *channel, uint64_t id);

/*
 * Each event's unscaled count, with its time enabled in away_ns. If something has been missed,
 * *partial_reason says why, unless it has a reason already.
 */
int pc_request_raw_counts(struct pc_channel *channel, uint64_t id, size_t n_events,
                          struct pc_counter_reading *ret, struct pc_daemon_estimate *estimates,
                          const char **partial_reason);
