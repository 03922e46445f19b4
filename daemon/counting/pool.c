#include "daemon/counting/pool.h"

#include <linux/perf_event.h>
#include <uthash.h>
#include <utlist.h>

#include "proto/error.h"

/* The groups of one place. */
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

static bool needs_counter(const struct encoding *event)
{
	return event->type != PERF_TYPE_SOFTWARE && event->type != PERF_TYPE_TRACEPOINT;
}

static bool has_waited(struct group *group)
{
	group_read(group);
	return group->members[0].latest.running_ns < group->members[0].latest.enabled_ns;
}

static bool covers(struct group *group, const struct encoding *events, size_t count)
{
	bool request_needs_counter = false, group_needs_counter = false;

	for (size_t i = 0; i < count; i++) {
		if (!group_find(group, &events[i]))
			return false;
		request_needs_counter |= needs_counter(&events[i]);
	}
	for (size_t i = 0; i < group->n_members; i++)
		group_needs_counter |= needs_counter(&group->members[i].encoding);

	/* A larger group waits for counters where the request alone might never have to. */
	if (group_needs_counter && count < group->n_members &&
	    (!request_needs_counter || has_waited(group)))
		return false;
	return !group->broken;
}

struct group *pool_find(struct pool_key key, const struct encoding *events, size_t count)
{
	const struct shelf *shelf = find_shelf(key);
	struct group *group = shelf ? shelf->groups : NULL;

	while (group && !covers(group, events, count))
		group = group->next;
	return group;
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
	if (!group || --group->references)
		return;

	struct shelf *shelf = group->shelf;
	if (shelf) {
		DL_DELETE(shelf->groups, group);
		if (!shelf->groups) {
			HASH_DEL(shelves, shelf);
			free(shelf);
		}
	}
	group_free(group);
}
