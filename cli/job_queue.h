/*
 * The jobs that have ended, and have no record yet.
 *
 * The Epilog queues its job before it asks pcd, and takes it off once the record is on disk. So if
 * pcd is away, or the Epilog is killed, a later sweep finds the job. Each entry is a file, and is
 * locked by whoever is working on it.
 */
#pragma once

#include "cli/job_record_write.h"
#include "proto/text.h"

/* Start from QUEUE_ENTRY_INIT. Closing an entry leaves it in the queue. */
struct queue_entry {
	int folder, file;
	struct phrase name;
};

#define QUEUE_ENTRY_INIT                 \
	{                                \
		.folder = -1, .file = -1 \
	}

static inline void queue_entry_close_at_exit(const struct queue_entry *entry)
{
	close_at_exit(&entry->file);
	close_at_exit(&entry->folder);
}

int job_queue_add(const struct ended_job *job, struct queue_entry *entry);
void job_queue_remove(const struct queue_entry *entry);

/* Writes the record of each job that nobody else is working on. It stops if pcd is away. */
int job_queue_sweep(void);
