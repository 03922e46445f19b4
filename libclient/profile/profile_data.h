/*
 * All that the daemon has sampled for a profile, as the writer takes it. The writer's module is
 * named after a hash of this file, so use no struct from another one.
 */
#pragma once

#include <sys/types.h>

#include "proto/base.h"

struct pc_mapped_file {
	char *path; /* as the kernel gave it */
	uint64_t inode;
	uint64_t mapped_ns; /* since 1970 */
};

struct pc_sampled_thread {
	pid_t pid, tid;
	char *name;
};

struct pc_frame {
	size_t file;     /* an index into files; any beyond them stands for unknown code */
	uint64_t offset; /* in that file */
};

enum {
	PC_STACK_DEPTH_MAX = 1000,
};

/* Why a stack lacks its outer callers. */
enum pc_cut {
	PC_CUT_NOT,
	PC_CUT_COPY_SIZE, /* they lay beyond the copy of the stack */
	PC_CUT_DEPTH,     /* there were more frames than are kept */
	PC_CUT_NO_RULE,   /* nothing told where some function's caller is */
	PC_CUT_BACKLOG,   /* the copy was not taken from the daemon in time */
	PC_CUT_MEMORY,    /* the distinct stacks had filled their memory */
	PC_CUT_KINDS,
};

struct pc_stack {
	size_t thread; /* an index into threads; any beyond them stands for those past the limit */
	uint64_t samples;
	uint64_t weight; /* the events that those samples stand for */
	size_t n_frames;
	struct pc_frame *frames; /* innermost first */
	enum pc_cut cut;
	bool may_skip_callers; /* in some file's code, a frame pointer stood in for unwind tables */
};

/* Where the profile is from. The texts are borrowed. Without a host, nothing is known. */
struct pc_profile_origin {
	const char *host, *job;
	int32_t rank;     /* or -1 */
	const char *note; /* or NULL */
};

/* The message Profile in pcd.proto explains the numbers and flags. */
struct pc_profile_data {
	struct pc_profile_origin origin;
	char *event;
	bool is_clock;
	uint32_t rate;
	uint32_t stack_size; /* of a copy; 0 if callers were found by frame pointers */
	uint64_t period, elapsed_ns;
	uint64_t lost, dropped, throttled, hidden;
	uint32_t missed_percent;
	bool may_hide_losses, may_miss_threads, was_cut_short, was_revoked, was_too_fast;

	size_t n_files, n_threads, n_stacks;
	struct pc_mapped_file *files; /* the initial maps, and then what was mapped later */
	struct pc_sampled_thread *threads;
	struct pc_stack *stacks;
};

static inline void pc_profile_data_clear_at_exit(struct pc_profile_data *data)
{
	while (data->n_files)
		free(data->files[--data->n_files].path);
	while (data->n_threads)
		free(data->threads[--data->n_threads].name);
	while (data->n_stacks)
		free(data->stacks[--data->n_stacks].frames);
	free(data->files);
	free(data->threads);
	free(data->stacks);
	free(data->event);
}
