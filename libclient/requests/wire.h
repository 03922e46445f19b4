/*
 * What the files of this folder share. Each makes one kind of request, and decodes its reply into
 * plain structs. No other code of the client sees a wire type.
 */
#pragma once

#include "libclient/requests/channel.h"
#include "libclient/requests/events.h"
#include "pcd.pb-c.h"

/* Gives a reply of the expected kind, or fails with the daemon's message. fds may be NULL. */
int pc_channel_call(struct pc_channel *channel, const Pcd__Request *request,
                    Pcd__Reply__KindCase expected, Pcd__Reply **ret, struct pc_fds *fds);

enum {
	PC_SMALL_MESSAGE_MAX = 128,
};

/*
 * For a small request that only undoes what this connection has done. It waits for the reply, and
 * on any failure closes the connection. It allocates nothing unless the daemon is slow to answer.
 */
void pc_channel_tell(struct pc_channel *channel, const Pcd__Request *request);

void pc_reply_free(Pcd__Reply *reply);
PC_DEFINE_AUTO(Pcd__Reply *, pc_reply_free)

/* protobuf-c only reads a request's strings, but does not say so. */
static inline char *pc_wire_text(const char *text)
{
	return (char *)(text ? text : "");
}

/* These copy what they need into the arena. */
struct pc_value pc_value_from_wire(struct pc_arena *arena, const Pcd__Count *count);
struct pc_counts pc_counts_from_wire(struct pc_arena *arena, Pcd__Count *const *counts,
                                     size_t size);
struct pc_event_rows pc_event_rows_from_wire(struct pc_arena *arena, Pcd__Count *const *counts,
                                             size_t size);
struct pc_target_info pc_target_from_wire(struct pc_arena *arena, const Pcd__Target *target);
struct pc_texts pc_notes_from_wire(struct pc_arena *arena, const Pcd__Session *session);
struct pc_formulas pc_formulas_from_wire(struct pc_arena *arena, Pcd__Metric *const *metrics,
                                         size_t size);
