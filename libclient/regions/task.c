/*
 * When a task is switched out, its call tree keeps the counters' row of that moment. When it is
 * switched in, on any thread, the start of each open region moves by however much the counters' row
 * differs. So regions need know nothing of tasks, and a switch with no region open reads nothing.
 */
#include <stdatomic.h>

#include "libclient/regions/thread.h"

int pc_task_new(struct pc_task **ret)
{
	PC_INSIDE_BRIEFLY;

	if (!ret)
		return pc_fail(-EINVAL, "the place for the new task is NULL");
	struct pc_task *task = calloc(1, sizeof(*task));
	if (!task)
		return pc_fail_no_memory();
	task->pid = pc_process_id();
	*ret = task;
	return 0;
}

/* A task that came through fork() starts afresh too. */
static void adopt(struct pc_task *task)
{
	if (task && task->pid != pc_process_id())
		*task = (struct pc_task){ .pid = pc_process_id() };
}

static int switch_in(struct pc_thread *thread, struct pc_task *task)
{
	thread->task = task;

	struct pc_cursor *cursor = pc_thread_running(thread);
	int r = cursor->root ? pc_thread_prepare() : 0;
	if (r < 0 || !cursor->root || cursor->open == cursor->root)
		return r;

	const struct pc_counter_reading *paused = cursor->root->start;
	pc_cursor_read(cursor, &thread->counters, thread->now, PC_BEGINNING);
	for (struct pc_record *region = cursor->open; region->up; region = region->up) {
		region->start[0].value += thread->now[0].value - paused[0].value;
		for (size_t i = 1; i <= cursor->n_events; i++)
			pc_counter_reading_add_difference(&region->start[i], &paused[i],
			                                  &thread->now[i]);
	}
	return 0;
}

int pc_task_switch(struct pc_task *task)
{
	/* A switch from a signal handler moves the starts of regions under the call that reads
	 * them. */
	if (pc_entry.frame && !pc_thread_settle_entry(PC_FRAME) && !pc_is_in_slow_path())
		pc_cursor_note_gap_in_open(pc_thread_running(pc_self),
		                           pc_thread_running(pc_self)->open, PC_GAP_JUMP);

	PC_INSIDE_BRIEFLY;

	int r = pc_thread_alloc();
	if (r < 0 || pc_self->task == task)
		return r;

	adopt(task);
	if (task && atomic_exchange(&task->is_running, true))
		return pc_fail(
			-EBUSY,
			"the task is running on another thread; switch away from it there first");
	pc_thread_switch_out(pc_self);
	return switch_in(pc_self, task);
}

void pc_task_free(struct pc_task *task)
{
	PC_INSIDE_BRIEFLY;

	if (!task)
		return;
	if (pc_self->task == task)
		pc_task_switch(NULL);
	adopt(task);
	pc_cursor_close(&task->cursor);
	free(task);
}
