/*
 * Charges each user for the forwarded events that are still open, wherever their descriptors are.
 *
 * The daemon is not told when an event is closed, and a client's word would not do. But an epoll
 * instance holds no reference to its files, and the kernel takes a file off its list as the last
 * descriptor or mapping goes. So each user has one, and the length of its list is their charge.
 */
#pragma once

#include "daemon/sessions/quota.h"

/* Call the first before an event is opened, and the second if the client does not get it. */
int open_events_charge(struct account *account);
void open_events_refund(struct account *account);

/* Call at once after the event is opened. The descriptor stays the caller's. */
int open_events_add(struct account *account, int fd);

/* Refunds the events that have been closed, and returns whether there were any. */
bool open_events_recount(struct account *account);

void open_events_forget_all(void);
