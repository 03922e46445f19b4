/*
 * Two fibers that yield in the middle of a region, under a scheduler that tells the library of
 * each switch. Each region counts only its own fiber: "heavy" gets three times "light".
 */
#include <pcclient.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum {
	SLICES = 10,
};

static struct fiber {
	const char *name;
	size_t pages_per_slice;
	bool is_done;
	struct pc_task *task;
	ucontext_t context;
	char stack[256 * 1024];
} fibers[2], *running;

static ucontext_t scheduler;

static void touch_pages(size_t pages)
{
	size_t page = (size_t)getpagesize();
	char *memory = mmap(NULL, pages * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	for (size_t i = 0; i < pages; i++)
		memory[i * page] = 1;
	munmap(memory, pages * page);
}

static void fiber_main(void)
{
	struct fiber *self = running;

	pc_region_begin(self->name);
	for (int slice = 0; slice < SLICES; slice++) {
		touch_pages(self->pages_per_slice);
		swapcontext(&self->context, &scheduler);
	}
	pc_region_end(self->name);
	self->is_done = true;
}

static void spawn(struct fiber *fiber, const char *name, size_t pages_per_slice)
{
	fiber->name = name;
	fiber->pages_per_slice = pages_per_slice;
	pc_task_new(&fiber->task);

	getcontext(&fiber->context);
	fiber->context.uc_stack =
		(stack_t){ .ss_sp = fiber->stack, .ss_size = sizeof(fiber->stack) };
	fiber->context.uc_link = &scheduler;
	makecontext(&fiber->context, fiber_main, 0);
}

static void resume(struct fiber *fiber)
{
	running = fiber;
	pc_task_switch(fiber->task);
	swapcontext(&scheduler, &fiber->context);
	pc_task_switch(NULL);
}

int main(void)
{
	spawn(&fibers[0], "light", 100);
	spawn(&fibers[1], "heavy", 300);
	while (!fibers[1].is_done) {
		resume(&fibers[0]);
		resume(&fibers[1]);
	}
	pc_task_free(fibers[0].task);
	pc_task_free(fibers[1].task);
	return 0;
}
