/*
 * The group leaders that one connection has had forwarded.
 *
 * A member is opened with its leader's descriptor. The daemon takes none from a client, since
 * closing a stranger's file can block for ever. So it keeps a copy of each leader, until the client
 * says that it is closing its own, or until the connection ends.
 *
 * Meanwhile monitoring leaves room for the group, as it does for any other on a thread.
 */
#pragma once

#include "daemon/opener/request.h"
#include "daemon/sessions/quota.h"

struct leaders;

/* NULL without memory. */
struct leaders *leaders_new(struct account *account, uid_t owner);

/* Accepts NULL. The loop closes the copies, a few at a time. */
void leaders_end(struct leaders *leaders);

/* Closes those that are left. */
void leaders_close_ended(void);

/* The copy of the event with the kernel's id, or -1. */
int leaders_find(const struct leaders *leaders, uint64_t id);

/* Takes note of the event that this request has opened. leader_id is 0 if the event leads. */
int leaders_add_event(struct leaders *leaders, uint64_t leader_id,
                      const struct opener_request *request, int fd);

void leaders_release(struct leaders *leaders, uint64_t id);
