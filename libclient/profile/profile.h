/* The parts of a pc_profile that are private to the library and pcctl. */
#pragma once

#include <pcclient.h>

#include "libclient/requests/profile.h"
#include "libclient/support/whole_file.h"
#include "proto/text.h"

struct pc_profile {
	struct pc_channel channel;
	uint64_t id;         /* 0 until it has begun */
	pid_t owner_pid;     /* a forked child's copy can do nothing */
	bool needs_own_name; /* the path is the default, and nothing has been written yet */
	char *path;
	pc_file_writer *write;
	struct pc_initial_maps initial_maps;
	struct phrase job;
	int32_t rank;
	const char *note; /* for the reader, or NULL */
};

PC_DEFINE_AUTO(struct pc_profile *, pc_profile_free)

/* Fails now if the file could not be written later. */
int pc_profile_new(const char *path, struct pc_profile **ret);

/* With for_exec, a forked child has itself sampled from its exec, and its parent takes the id. */
int pc_profile_begin(struct pc_profile *profile, struct pc_sampling sampling);

/* Writes the profile's file. The data stays the caller's. */
int pc_profile_write(struct pc_profile *profile, struct pc_profile_data data);
