#include "daemon/coroutine.h"

#include <sys/mman.h>
#include <ucontext.h>

#include "proto/base.h"

enum {
	STACK_SIZE = 1 << 20, /* with a guard page at its bottom */
};

struct stack {
	const void *bottom;
	size_t size;
};

struct coroutine {
	void (*function)(void);
	struct stack stack;
	ucontext_t context;
};

static struct coroutine *current;
static struct coroutine *spare; /* a new stack would cost each request its page faults */
static struct coroutine resumer;

/* AddressSanitizer must be told which stack is in use. Without it, these two are NULL. */
__attribute__((weak)) void __sanitizer_start_switch_fiber(void **ret_frames, const void *bottom,
                                                          size_t size);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *frames, const void **ret_bottom,
                                                           size_t *ret_size);

/* ret_frames is NULL if nothing will come back to this stack. */
static void announce_switch(void **ret_frames, const struct coroutine *to)
{
	if (__sanitizer_start_switch_fiber)
		__sanitizer_start_switch_fiber(ret_frames, to->stack.bottom, to->stack.size);
}

static void confirm_switch(void *frames, struct coroutine *from)
{
	if (__sanitizer_finish_switch_fiber)
		__sanitizer_finish_switch_fiber(frames, &from->stack.bottom, &from->stack.size);
}

/* This is swapcontext(), at which AddressSanitizer warns even though it has been told. */
static void swap(ucontext_t *from, const ucontext_t *to)
{
	volatile bool has_left = false;

	getcontext(from);
	if (!has_left) {
		has_left = true;
		setcontext(to);
	}
}

static void switch_between(struct coroutine *from, struct coroutine *to)
{
	void *frames = NULL;

	announce_switch(&frames, to);
	swap(&from->context, &to->context);
	confirm_switch(frames, to);
}

static void enter(void)
{
	confirm_switch(NULL, &resumer);
	current->function();
	announce_switch(NULL, &resumer);
}

static struct coroutine *allocate(void)
{
	PC_AUTO(free) struct coroutine *coroutine = malloc(sizeof(*coroutine));
	void *stack = coroutine ? mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
	                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0)
	                        : MAP_FAILED;

	if (stack == MAP_FAILED)
		return NULL;
	if (mprotect(stack, (size_t)getpagesize(), PROT_NONE) < 0) {
		munmap(stack, STACK_SIZE);
		return NULL;
	}
	coroutine->stack = (struct stack){ stack, STACK_SIZE };
	return PC_MOVE(coroutine);
}

static void prepare(ucontext_t *context, const struct stack *stack)
{
	getcontext(context);
	context->uc_stack = (stack_t){ .ss_sp = (void *)stack->bottom, .ss_size = stack->size };
	context->uc_link = &resumer.context;
	makecontext(context, enter, 0);
}

struct coroutine *coroutine_new(void (*function)(void))
{
	struct coroutine *coroutine = spare ? PC_MOVE(spare) : allocate();

	if (!coroutine)
		return NULL;
	coroutine->function = function;
	prepare(&coroutine->context, &coroutine->stack);
	return coroutine;
}

void coroutine_free(struct coroutine *coroutine)
{
	if (spare) {
		munmap((void *)spare->stack.bottom, STACK_SIZE);
		free(spare);
	}
	spare = coroutine;
}

void coroutine_resume(struct coroutine *coroutine)
{
	current = coroutine;
	switch_between(&resumer, coroutine);
}

void coroutine_suspend(void)
{
	switch_between(current, &resumer);
}
