/*
 * The pod, container and systemd unit that a cgroup belongs to, from the names in its path.
 *
 * The path is read from the root down. Whoever runs in a service, a scope or a container may have
 * been given its cgroup, and can then choose any name beneath it. So the outermost name of each
 * kind wins, and nothing down there is taken for a pod or a unit. A container's id is accepted
 * there, since that is where rootless containers are.
 */
#pragma once

#include <limits.h>

#include "proto/base.h"

enum {
	CONTAINER_ID_LENGTH = 64,
};

/* What is not known is empty. */
struct cgroup_identity {
	char pod_uid[64]; /* as Kubernetes writes it, with hyphens */
	const char *qos;
	char container_id[CONTAINER_ID_LENGTH + 1];
	const char *runtime;
	char unit[NAME_MAX + 1]; /* unless its name only repeats the pod's or the container's id */
	const char *beneath;     /* the rest of the path, after the container or else the pod */
};

/* in_delegated says that the cgroup's parent does not belong to root. */
struct cgroup_identity cgroup_identify(const char *path, bool in_delegated);
