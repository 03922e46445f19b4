#include "daemon/sampling/stack_table.h"

#include <limits.h>
#include <search.h>
#include <string.h>

#include "daemon/fiber.h"

enum {
	OVERHEAD = 64, /* of malloc(), an intern table and a tree, for each item */
	STACK_TABLE_SIZE_MAX = 256 << 20,
	ROOM_TO_READ =
		512 << 10, /* a full stack table must leave quota for the replies that read it */
};

void *stack_table_alloc(struct stack_table *stack_table, size_t size)
{
	uint64_t before = stack_table->charge.amounts[RESOURCE_MEMORY],
		 after = before + size + OVERHEAD;
	void *memory = NULL;

	if (charge_set(&stack_table->charge, RESOURCE_MEMORY, after + ROOM_TO_READ) == 0)
		memory = calloc(1, size);
	charge_set(&stack_table->charge, RESOURCE_MEMORY, memory ? after : before);
	return memory;
}

void stack_table_free(struct stack_table *stack_table, void *memory, size_t size)
{
	if (memory)
		charge_set(&stack_table->charge, RESOURCE_MEMORY,
		           stack_table->charge.amounts[RESOURCE_MEMORY] - size - OVERHEAD);
	free(memory);
}

static void *intern_table_add(struct stack_table *stack_table, struct intern_table *table,
                              size_t size)
{
	if (stack_table->charge.amounts[RESOURCE_MEMORY] + size > STACK_TABLE_SIZE_MAX)
		return NULL;

	bool is_full = !(table->count & (table->count - 1));
	void **items = is_full ? reallocarray(table->items, 2 * table->count + 1, sizeof(*items))
	                       : table->items;

	if (!items)
		return NULL;
	table->items = items;
	items[table->count] = stack_table_alloc(stack_table, size);
	return items[table->count] ? items[table->count++] : NULL;
}

static int by_key(const void *first, const void *second)
{
	const struct intern_key *a = first, *b = second;

	if (a->size != b->size)
		return a->size < b->size ? -1 : 1;
	return memcmp(a->bytes, b->bytes, a->size);
}

static void *intern_table_find(const struct intern_table *table, const void *bytes, size_t size)
{
	void **found = tfind(&(struct intern_key){ bytes, size }, &table->tree, by_key);

	return found ? *found : NULL;
}

/* If this fails, the same thing is only interned once more. */
static void intern_table_index(struct intern_table *table, struct intern_key *key,
                               const void *bytes, size_t size)
{
	*key = (struct intern_key){ bytes, size };
	(void)tsearch(key, &table->tree, by_key);
}

static void just_yield(void *item)
{
	(void)item;
	fiber_yield();
}

static void intern_table_clear(struct intern_table *table)
{
	tdestroy(PC_MOVE(table->tree), just_yield);
	while (table->count) {
		free(table->items[--table->count]);
		fiber_yield();
	}
	free(PC_MOVE(table->items));
}

void stack_table_clear(struct stack_table *stack_table)
{
	intern_table_clear(&stack_table->files);
	intern_table_clear(&stack_table->threads);
	intern_table_clear(&stack_table->stacks);
	charge_release(&stack_table->charge);
}

uint64_t stack_table_add_file(struct stack_table *stack_table, const char *path, uint64_t inode,
                              uint64_t mapped_ns)
{
	struct {
		uint64_t inode;
		char path[PATH_MAX];
	} key = { .inode = inode };
	size_t length = strnlen(path, sizeof(key.path) - 1), key_size = sizeof(inode) + length;

	memcpy(key.path, path, length);
	struct interned_file *file = intern_table_find(&stack_table->files, &key, key_size);
	if (file)
		return file->number;
	if (!(file = intern_table_add(stack_table, &stack_table->files,
	                              sizeof(*file) + length + 1)))
		return PC_FILE_UNKNOWN;

	file->number = PC_FILE_FIRST + stack_table->files.count - 1;
	file->mapped_ns = mapped_ns;
	file->inode = inode;
	memcpy(file->path, path, length);
	intern_table_index(&stack_table->files, &file->key, &file->inode, key_size);
	return file->number;
}

struct interned_thread *stack_table_add_thread(struct stack_table *stack_table, pid_t pid,
                                               pid_t tid, const char name[THREAD_NAME_SIZE])
{
	struct interned_thread *thread =
		stack_table->threads.count < STACK_TABLE_THREADS_MAX
			? intern_table_add(stack_table, &stack_table->threads, sizeof(*thread))
			: NULL;

	if (thread) {
		*thread = (struct interned_thread){ stack_table->threads.count, pid, tid, "" };
		memcpy(thread->name, name, THREAD_NAME_SIZE);
	}
	return thread;
}

bool stack_table_add_sample(struct stack_table *stack_table, const uint64_t *words, size_t n_words,
                            uint64_t weight)
{
	size_t size = n_words * sizeof(*words);
	struct interned_stack *stack = intern_table_find(&stack_table->stacks, words, size);

	if (!stack) {
		if (!(stack = intern_table_add(stack_table, &stack_table->stacks,
		                               sizeof(*stack) + size)))
			return false;
		memcpy(stack->words, words, size);
		intern_table_index(&stack_table->stacks, &stack->key, stack->words, size);
	}
	stack->samples++;
	stack->weight += weight;
	return true;
}
