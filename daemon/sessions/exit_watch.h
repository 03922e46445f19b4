/* Notice that processes, a thread or a cgroup have gone. Nothing is polled. */
#pragma once

#include <sys/types.h>

#include "daemon/counting/tracking_event.h"

struct exit_watch;

/* Called once, from the loop, when all that was added has gone. It may free the exit watch. */
typedef void exit_watch_callback(void *data);

/* NULL without memory. */
struct exit_watch *exit_watch_new(exit_watch_callback *callback, void *data);
void exit_watch_free(struct exit_watch *exit_watch);

/* Holds one descriptor for each process. */
int exit_watch_add_process(struct exit_watch *exit_watch, pid_t pid);

/* These two borrow their argument, which must outlive the exit watch. */
int exit_watch_add_thread(struct exit_watch *exit_watch, const struct tracking_event *tracking);
int exit_watch_add_cgroup(struct exit_watch *exit_watch, int cgroup);

/* Frees what exit watches share, after the last of them. */
void exit_watches_close(void);
