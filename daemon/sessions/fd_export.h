/*
 * An fd export is a thread's own counters, handed to it as descriptors. Its holder can disable and
 * reset them, and they cannot be taken back. So they are shared with nobody, end at exec, and stay
 * charged until then or until the thread ends.
 *
 * The daemon keeps copies of the hardware groups' descriptors, to see whether they get counters. It
 * never pauses them, since their holder could not tell how much it had missed.
 */
#pragma once

#include "daemon/sessions/evlist.h"
#include "daemon/sessions/software_page.h"
#include "proto/passing.h"

/* What one descriptor counts. */
struct exported_fd {
	size_t event_index; /* in the open list */
	bool joins_previous;
	bool on_core;     /* it takes a counter, and so rdpmc can read it */
	bool is_stand_in; /* for an event of another kind of core */
	enum page_shows shows;
};

/* How the holder treats its descriptors, by its own word. */
enum fd_export_use {
	FD_EXPORT_UNKNOWN, /* it may close them while they run, so copies would keep them running */
	FD_EXPORT_SWITCHED,
	FD_EXPORT_STEADY, /* they stay enabled, but for fd_exports_note_pause() */
};

int fd_export_make(const struct client *client, const struct target *thread,
                   const struct evlist *evlist, enum fd_export_use use, bool maps_software,
                   struct exported_fd ret_exported[PC_EVENTS_MAX], struct pc_fds *ret_fds);

/* The client is about to disable the steady fd exports of its thread, or has enabled them again. */
void fd_exports_note_pause(const struct client *client, pid_t asked_tid, bool is_paused);

/* The client has lost the fd export whose last event this is. It stays charged, as that may be
 * untrue. */
void fd_exports_note_loss(const struct client *client, uint64_t event_id);

void fd_exports_end_all(void);
