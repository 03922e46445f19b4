/* Notice that processes, a thread or a cgroup have gone. Nothing is polled. */
#pragma once

#include <sys/types.h>

#include "daemon/counting/sentinel.h"

struct departure;

/* Called once, from the loop, when all that was added has gone. It may free the departure. */
typedef void departure_callback(void *data);

/* NULL without memory. */
struct departure *departure_new(departure_callback *callback, void *data);
void departure_free(struct departure *departure);

/* Holds one descriptor for each process. */
int departure_add_process(struct departure *departure, pid_t pid);

/* These two borrow their argument, which must outlive the departure. */
int departure_add_thread(struct departure *departure, const struct sentinel *sentinel);
int departure_add_cgroup(struct departure *departure, int cgroup);

/* Frees what departures share, after the last of them. */
void departures_close(void);
