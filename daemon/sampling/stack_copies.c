#include "daemon/sampling/stack_copies.h"

#include "daemon/fiber.h"

enum {
	WAITING_MAX = 256 << 20, /* bytes */
	USUAL_WAITING = 2 << 20, /* of one thread, between two visits of the owner */
	LEFT_FOR_OTHERS = 1 << 20,
};

static bool evict_nothing(void *data)
{
	(void)data;
	return false;
}

static uint64_t charged(const struct stack_copies *copies)
{
	return copies->charge.amounts[RESOURCE_MEMORY];
}

/* A sample can do without its copy. But the rings of many ranks may leave nothing to spare. */
static bool may_grow_to(struct stack_copies *copies, uint64_t size)
{
	if (size <= USUAL_WAITING &&
	    charge_set(&copies->charge, RESOURCE_MEMORY, size + LEFT_FOR_OTHERS) == 0)
		return charge_set(&copies->charge, RESOURCE_MEMORY, size) == 0;
	return size <= WAITING_MAX &&
	       charge_set_if_spare(&copies->charge, RESOURCE_MEMORY, size,
	                           (struct evictor){ .evict = evict_nothing }) == 0;
}

static void *allocate(struct stack_copies *copies, size_t size)
{
	uint64_t before = charged(copies);

	if (!may_grow_to(copies, before + size))
		return NULL;

	void *memory = malloc(size);
	if (!memory)
		charge_set(&copies->charge, RESOURCE_MEMORY, before);
	return memory;
}

static void release(struct stack_copies *copies, void *memory, size_t size)
{
	charge_set(&copies->charge, RESOURCE_MEMORY, charged(copies) - size);
	free(memory);
}

static struct code_map *hold_code(struct stack_copies *copies,
                                  const struct sampled_process *process)
{
	size_t size = process->n_ranges * sizeof(*process->ranges);
	struct code_map *code;

	HASH_FIND(hh, copies->code_maps, &process->version, sizeof(process->version), code);
	if (!code) {
		if (!(code = allocate(copies, sizeof(*code) + size)))
			return NULL;
		*code = (struct code_map){ .version = process->version,
			                   .has_initial_maps = process->has_initial_maps,
			                   .n_ranges = process->n_ranges };
		if (size)
			memcpy(code->ranges, process->ranges, size);
		HASH_ADD(hh, copies->code_maps, version, sizeof(code->version), code);
	}
	code->refcount++;
	return code;
}

static void release_code(struct stack_copies *copies, struct code_map *code)
{
	if (--code->refcount)
		return;
	HASH_DEL(copies->code_maps, code);
	release(copies, code, sizeof(*code) + code->n_ranges * sizeof(*code->ranges));
}

bool stack_copies_add(struct stack_copies *copies, const struct sampled_process *process,
                      uint64_t thread, const struct sample *sample)
{
	struct stack_copy *copy = allocate(copies, sizeof(*copy) + sample->stack_size);

	if (!copy)
		return false;
	*copy = (struct stack_copy){ .code = hold_code(copies, process),
		                     .thread = thread,
		                     .weight = sample->weight,
		                     .size = sample->stack_size };
	if (!copy->code) {
		release(copies, copy, sizeof(*copy) + copy->size);
		return false;
	}
	memcpy(copy->registers, sample->registers, sizeof(copy->registers));
	memcpy(copy->bytes, sample->stack, copy->size);

	*(copies->oldest ? &copies->newest->next : &copies->oldest) = copy;
	copies->newest = copy;
	copies->n_added++;
	return true;
}

void stack_copies_drop(struct stack_copies *copies, uint64_t n_taken)
{
	for (; copies->oldest && copies->n_dropped < n_taken; copies->n_dropped++) {
		struct stack_copy *copy = copies->oldest;

		copies->oldest = copy->next;
		release_code(copies, copy->code);
		release(copies, copy, sizeof(*copy) + copy->size);
		fiber_yield();
	}
}
