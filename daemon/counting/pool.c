#include "daemon/counting/pool.h"

#include <uthash.h>
#include <utlist.h>

#include "daemon/counting/mux.h"
#include "daemon/counting/periodic_reads.h"
#include "daemon/counting/reference.h"
#include "proto/error.h"

struct pool_entry {
	struct group *group;
	struct pool_bucket *bucket;
	uint64_t saved_ns;                    /* see pool_note_saved() */
	struct periodic_reads periodic_reads; /* unless the multiplexer sees to those */
	struct pool_entry *prev, *next;
};

/* The groups of one context. */
static struct pool_bucket {
	struct pool_key key;
	struct pool_entry *entries;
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

static struct pool_entry *first_entry(struct pool_key key)
{
	const struct pool_bucket *bucket = find_bucket(key);

	return bucket ? bucket->entries : NULL;
}

struct group *pool_find(struct pool_key key, const struct encoding *events, size_t count)
{
	for (const struct pool_entry *entry = first_entry(key); entry; entry = entry->next)
		if (covers(entry->group, events, count))
			return entry->group;
	return NULL;
}

struct group *pool_find_restored(struct pool_key key, const Saved__Group *saved)
{
	for (const struct pool_entry *entry = first_entry(key); entry; entry = entry->next)
		if (entry->saved_ns && group_matches_saved(entry->group, saved))
			return entry->group;
	return NULL;
}

int pool_add(struct pool_key key, struct group *group)
{
	PC_AUTO(free) struct pool_entry *entry = calloc(1, sizeof(*entry));
	struct pool_bucket *bucket = find_bucket(key);

	if (!entry)
		return pc_fail_no_memory();
	if (!bucket) {
		if (!(bucket = calloc(1, sizeof(*bucket))))
			return pc_fail_no_memory();
		bucket->key = key;
		HASH_ADD(hh, buckets, key, sizeof(key), bucket);
	}
	entry->group = group;
	entry->bucket = bucket;
	DL_APPEND(bucket->entries, entry);
	if (!encodings_on_core(&group->members[0].encoding, 1))
		periodic_reads_start(&entry->periodic_reads, group);
	group->pool_entry = PC_MOVE(entry);
	return 0;
}

bool pool_note_saved(const struct group *group, uint64_t saved_ns)
{
	if (saved_ns < group->pool_entry->saved_ns)
		return false;
	group->pool_entry->saved_ns = saved_ns;
	return true;
}

static void remove_entry(struct pool_entry *entry)
{
	struct pool_bucket *bucket = entry->bucket;

	periodic_reads_stop(&entry->periodic_reads);
	DL_DELETE(bucket->entries, entry);
	free(entry);
	if (!bucket->entries) {
		HASH_DEL(buckets, bucket);
		free(bucket);
	}
}

void pool_release(struct group *group)
{
	if (!group || --group->refcount)
		return;

	if (group->pool_entry)
		remove_entry(group->pool_entry);
	mux_remove_group(group);
	mux_group_free(group->mux_group);
	reference_free(group->reference);
	pool_release(group->clock);
	group_free(group);
}
