/* What is to be attached, and for whom. */
#pragma once

#include "daemon/counting/counters.h"

struct attach_args {
	const struct client *client;
	const struct target *target;
	struct target *tree; /* NULL, or the target again, to which its descendants are added */
	const struct open_list *open_list;
	uint32_t flags;      /* OPEN_ON_EXEC, OPEN_NO_CHILDREN */
	const char *cgroup;  /* where a task runs; attach() fills it in */
	bool has_long_turns; /* as in pcd.proto */
	bool is_untracked;   /* one thread needs no tracking event, since others tell of its fate */

	/* For a cgroup. With neither, the kernel's cgroup events count it. */
	struct bpf_source *source;     /* a watch's, whose CPUs are summed */
	struct birth_listener *births; /* the same watch's, or NULL */
	bool may_open_source;

	/* Called before anything is opened, with the total so far. An error stops the attach. */
	int (*reserve)(void *payer, struct footprint total);
	void *payer;
};
