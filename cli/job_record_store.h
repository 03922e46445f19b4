/*
 * Root's writing and removing of records.
 *
 * A record belongs to root, and an access control list lets its readers in. Were it the job's
 * owner's, they could change it. It is written under a hidden name, and renamed once it is on disk.
 */
#pragma once

#include "cli/job_record_names.h"
#include "libclient/support/whole_file.h"

struct record_readers {
	uid_t owner; /* or PC_NO_OWNER */
	const gid_t *groups;
	size_t n_groups;
};

/* Makes the folder if need be, and returns a descriptor of it. Only root may be able to write it.
 */
int record_folder_open(const char *path);

/* It replaces a file of that name. */
int record_store(const char *folder, const struct record_name *name,
                 const struct record_readers *readers, pc_file_writer *write_content,
                 const void *content);

/* Removes this machine's records that were written longer ago than that, with their copies. */
void records_expire(const char *folder, uint64_t retention_s);
