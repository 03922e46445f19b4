/* What a profile asks of the daemon. */
#pragma once

#include "libclient/requests/channel.h"
#include "libclient/requests/code_map.h"

struct pc_sampling {
	pid_t pid;
	const char *event; /* NULL for the default */
	uint64_t rate;     /* 0 for the default */
	bool for_exec;     /* from the process's exec, and until its parent ends */
	uint64_t period;   /* 0, or else in place of the rate */
	bool is_of_thread; /* which pid names */

	/* The message SampleRequest in pcd.proto explains these. */
	bool copies_stacks;
	uint32_t stack_size;
	const char *cpus; /* or NULL */
	uint32_t n_ranks;
};

/* One sample. It lasts only while it is being taken. */
struct pc_stack_copy {
	size_t thread; /* as in pc_stack */
	uint64_t weight;
	const uint64_t *registers; /* see PC_SAMPLED_REGISTERS */
	const uint8_t *bytes;      /* from the stack pointer upwards */
	size_t size;
	struct pc_code_map code;
};

struct pc_copy_taker {
	int (*take)(void *data, const struct pc_stack_copy *copy);
	void *data;
	uint64_t n_taken;
};

int pc_request_sampling(struct pc_channel *channel, const struct pc_sampling *sampling,
                        const struct pc_initial_maps *maps, uint64_t *ret_id);

/*
 * Fetches all that has been sampled, a page at a time. With finish, sampling ends first. The data
 * starts from zero, and must be cleared even after a failure.
 */
int pc_request_profile_data(struct pc_channel *channel, uint64_t id, bool finish,
                            const struct pc_initial_maps *maps, struct pc_profile_data *data);

/*
 * Gives the taker one page of copies, once the data has all the files that they refer to. Returns 1
 * if more are waiting. The same data may go to pc_request_profile_data() in the end.
 */
int pc_request_stack_copies(struct pc_channel *channel, uint64_t id,
                            const struct pc_initial_maps *maps, struct pc_profile_data *data,
                            struct pc_copy_taker *taker);

int pc_request_profile_drop(struct pc_channel *channel, uint64_t id);
