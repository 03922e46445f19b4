#include "daemon/counting/group.h"

#include <string.h>

struct group *group_new(const struct encoding *encodings, int *fds, size_t count, bool inherited)
{
	struct group *group = calloc(1, sizeof(*group) + count * sizeof(struct group_member));

	if (!group)
		return NULL;
	group->inherited = inherited;
	group->n_members = count;
	for (size_t i = 0; i < count; i++) {
		group->members[i].fd = pc_move_fd(&fds[i]);
		group->members[i].encoding = encodings[i];
	}
	return group;
}

void group_free(struct group *group)
{
	/* The leader goes last. Without it, each member would become a group of its own. */
	while (group->n_members)
		close(group->members[--group->n_members].fd);
	free(group);
}

static void read_singly(struct group *group)
{
	for (size_t i = 0; i < group->n_members; i++) {
		struct sample sample;

		_Static_assert(sizeof(sample) == 3 * sizeof(uint64_t), "the kernel's read format");
		if (read(group->members[i].fd, &sample, sizeof(sample)) == sizeof(sample))
			group->members[i].latest = sample;
		else
			group->broken = true;
	}
}

static void read_at_once(struct group *group)
{
	struct {
		uint64_t count, enabled_ns, running_ns, values[PC_EVENTS_MAX];
	} data;

	/* A group falls apart when its CPU goes offline. */
	if (read(group->members[0].fd, &data, sizeof(data)) <= 0 ||
	    data.count != group->n_members) {
		group->broken = true;
		return;
	}
	for (size_t i = 0; i < group->n_members; i++)
		group->members[i].latest =
			(struct sample){ data.values[i], data.enabled_ns, data.running_ns };
}

void group_read(struct group *group)
{
	if (group->inherited)
		read_singly(group);
	else
		read_at_once(group);
}

const struct group_member *group_find(const struct group *group, const struct encoding *encoding)
{
	for (size_t i = 0; i < group->n_members; i++)
		if (memcmp(&group->members[i].encoding, encoding, sizeof(*encoding)) == 0)
			return &group->members[i];
	return NULL;
}
