#include "daemon/sampling/ledger.h"

#include <limits.h>
#include <search.h>
#include <string.h>

#include "daemon/fiber.h"

enum {
	OVERHEAD = 64, /* of malloc(), a shelf and a tree, for each item */
	LEDGER_SIZE_MAX = 256 << 20,
	ROOM_TO_READ = 512 << 10, /* a full ledger must leave quota for the replies that read it */
};

void *ledger_alloc(struct ledger *ledger, size_t size)
{
	uint64_t before = ledger->charge.amounts[RESOURCE_MEMORY], after = before + size + OVERHEAD;
	void *memory = NULL;

	if (charge_set(&ledger->charge, RESOURCE_MEMORY, after + ROOM_TO_READ) == 0)
		memory = calloc(1, size);
	charge_set(&ledger->charge, RESOURCE_MEMORY, memory ? after : before);
	return memory;
}

void ledger_free(struct ledger *ledger, void *memory, size_t size)
{
	if (memory)
		charge_set(&ledger->charge, RESOURCE_MEMORY,
		           ledger->charge.amounts[RESOURCE_MEMORY] - size - OVERHEAD);
	free(memory);
}

static void *shelve_new(struct ledger *ledger, struct shelf *shelf, size_t size)
{
	if (ledger->charge.amounts[RESOURCE_MEMORY] + size > LEDGER_SIZE_MAX)
		return NULL;

	bool is_full = !(shelf->count & (shelf->count - 1));
	void **items = is_full ? reallocarray(shelf->items, 2 * shelf->count + 1, sizeof(*items))
	                       : shelf->items;

	if (!items)
		return NULL;
	shelf->items = items;
	items[shelf->count] = ledger_alloc(ledger, size);
	return items[shelf->count] ? items[shelf->count++] : NULL;
}

static int by_key(const void *first, const void *second)
{
	const struct ledger_key *a = first, *b = second;

	if (a->size != b->size)
		return a->size < b->size ? -1 : 1;
	return memcmp(a->bytes, b->bytes, a->size);
}

static void *shelf_find(const struct shelf *shelf, const void *bytes, size_t size)
{
	void **found = tfind(&(struct ledger_key){ bytes, size }, &shelf->tree, by_key);

	return found ? *found : NULL;
}

/* If this fails, the same thing is only shelved once more. */
static void shelf_index(struct shelf *shelf, struct ledger_key *key, const void *bytes, size_t size)
{
	*key = (struct ledger_key){ bytes, size };
	(void)tsearch(key, &shelf->tree, by_key);
}

static void just_yield(void *item)
{
	(void)item;
	fiber_yield();
}

static void shelf_clear(struct shelf *shelf)
{
	tdestroy(PC_MOVE(shelf->tree), just_yield);
	while (shelf->count) {
		free(shelf->items[--shelf->count]);
		fiber_yield();
	}
	free(PC_MOVE(shelf->items));
}

void ledger_clear(struct ledger *ledger)
{
	shelf_clear(&ledger->files);
	shelf_clear(&ledger->threads);
	shelf_clear(&ledger->stacks);
	charge_release(&ledger->charge);
}

uint64_t ledger_note_file(struct ledger *ledger, const char *path, uint64_t inode,
                          uint64_t mapped_ns)
{
	struct {
		uint64_t inode;
		char path[PATH_MAX];
	} key = { .inode = inode };
	size_t length = strnlen(path, sizeof(key.path) - 1), key_size = sizeof(inode) + length;

	memcpy(key.path, path, length);
	struct noted_file *file = shelf_find(&ledger->files, &key, key_size);
	if (file)
		return file->number;
	if (!(file = shelve_new(ledger, &ledger->files, sizeof(*file) + length + 1)))
		return PC_FILE_UNKNOWN;

	file->number = PC_FILE_FIRST + ledger->files.count - 1;
	file->mapped_ns = mapped_ns;
	file->inode = inode;
	memcpy(file->path, path, length);
	shelf_index(&ledger->files, &file->key, &file->inode, key_size);
	return file->number;
}

struct noted_thread *ledger_note_thread(struct ledger *ledger, pid_t pid, pid_t tid,
                                        const char name[THREAD_NAME_SIZE])
{
	struct noted_thread *thread =
		ledger->threads.count < LEDGER_THREADS_MAX
			? shelve_new(ledger, &ledger->threads, sizeof(*thread))
			: NULL;

	if (thread) {
		*thread = (struct noted_thread){ ledger->threads.count, pid, tid, "" };
		memcpy(thread->name, name, THREAD_NAME_SIZE);
	}
	return thread;
}

bool ledger_note_sample(struct ledger *ledger, const uint64_t *words, size_t n_words,
                        uint64_t weight)
{
	size_t size = n_words * sizeof(*words);
	struct noted_stack *stack = shelf_find(&ledger->stacks, words, size);

	if (!stack) {
		if (!(stack = shelve_new(ledger, &ledger->stacks, sizeof(*stack) + size)))
			return false;
		memcpy(stack->words, words, size);
		shelf_index(&ledger->stacks, &stack->key, stack->words, size);
	}
	stack->samples++;
	stack->weight += weight;
	return true;
}
