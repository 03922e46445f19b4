/*
 * Making the record of a job that has ended.
 *
 * The record has all that root sees. To learn what the job's owner may see, pcctl asks pcd again
 * with the owner's ids, so that the rules of [access] stay in one place. If that is everything, the
 * owner may read the record. If it is less, they get their answer as a redacted copy.
 */
#pragma once

#include "cli/job_totals.h"
#include "proto/job_folder.h"

/* What the Epilog knows without pcd. */
struct ended_job {
	char id[PC_JOB_ID_MAX + 1];
	uid_t owner;  /* or PC_NO_OWNER */
	uint64_t run; /* 0 without a Prolog */
	uint64_t ended_ns;
	uint64_t nodes;  /* 0 if it is not known */
	uint64_t starts; /* 1 unless it has been requeued; 0 if it is not known */
};

int ended_job_fetch(const struct ended_job *job, struct pc_arena *arena, struct job_totals *ret);

/* It says what became of the record, unless it fails. It is then worth trying again. */
int job_record_write(const struct ended_job *job, const struct job_totals *totals,
                     struct pc_arena *arena);
