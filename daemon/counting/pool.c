#include "daemon/counting/pool.h"

#include <uthash.h>
#include <utlist.h>

#include "daemon/counting/mux.h"
#include "proto/error.h"

/* The groups of one context. */
static struct shelf {
	struct pool_key key;
	struct group *groups;
	UT_hash_handle hh;
} * shelves;

static struct shelf *find_shelf(struct pool_key key)
{
	struct shelf *shelf;

	HASH_FIND(hh, shelves, &key, sizeof(key), shelf);
	return shelf;
}

static bool covers(const struct group *group, const struct encoding *events, size_t count)
{
	const struct counter_reading *so_far = &group->members[0].kernel;

	for (size_t i = 0; i < count; i++)
		if (!group_find(group, &events[i]))
			return false;
	if (!group_size(group) || count >= group->n_members)
		return true;

	/* Software events never take turns, and nobody joins a group that the kernel cannot run. */
	return encodings_on_core(events, count) && (so_far->running_ns || !so_far->enabled_ns);
}

struct group *pool_find(struct pool_key key, const struct encoding *events, size_t count)
{
	struct group *group = pool_first(key);

	while (group && !covers(group, events, count))
		group = group->next;
	return group;
}

struct group *pool_first(struct pool_key key)
{
	const struct shelf *shelf = find_shelf(key);

	return shelf ? shelf->groups : NULL;
}

int pool_add(struct pool_key key, struct group *group)
{
	struct shelf *shelf = find_shelf(key);

	if (!shelf) {
		if (!(shelf = calloc(1, sizeof(*shelf))))
			return pc_fail_no_memory();
		shelf->key = key;
		HASH_ADD(hh, shelves, key, sizeof(key), shelf);
	}
	group->shelf = shelf;
	DL_APPEND(shelf->groups, group);
	return 0;
}

void pool_release(struct group *group)
{
	if (!group || --group->refcount)
		return;

	struct shelf *shelf = group->shelf;
	if (shelf) {
		DL_DELETE(shelf->groups, group);
		if (!shelf->groups) {
			HASH_DEL(shelves, shelf);
			free(shelf);
		}
	}
	mux_remove_group(group);
	pool_release(group->clock);
	group_free(group);
}
