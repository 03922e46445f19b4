#include "daemon/counting/pool.h"

#include <uthash.h>
#include <utlist.h>

#include "daemon/counting/mux.h"
#include "proto/error.h"

/* The groups of one context. */
static struct pool_bucket {
	struct pool_key key;
	struct group *groups;
	UT_hash_handle hh;
} * buckets;

static struct pool_bucket *find_bucket(struct pool_key key)
{
	struct pool_bucket *bucket;

	HASH_FIND(hh, buckets, &key, sizeof(key), bucket);
	return bucket;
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
	const struct pool_bucket *bucket = find_bucket(key);

	return bucket ? bucket->groups : NULL;
}

int pool_add(struct pool_key key, struct group *group)
{
	struct pool_bucket *bucket = find_bucket(key);

	if (!bucket) {
		if (!(bucket = calloc(1, sizeof(*bucket))))
			return pc_fail_no_memory();
		bucket->key = key;
		HASH_ADD(hh, buckets, key, sizeof(key), bucket);
	}
	group->pool_bucket = bucket;
	DL_APPEND(bucket->groups, group);
	return 0;
}

void pool_release(struct group *group)
{
	if (!group || --group->refcount)
		return;

	struct pool_bucket *bucket = group->pool_bucket;
	if (bucket) {
		DL_DELETE(bucket->groups, group);
		if (!bucket->groups) {
			HASH_DEL(buckets, bucket);
			free(bucket);
		}
	}
	mux_remove_group(group);
	pool_release(group->clock);
	group_free(group);
}
