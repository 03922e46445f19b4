#include "daemon/counting/thread_scope.h"

enum {
	LINEAGE_KEPT_MS = 100,
};

void thread_scope_inherit(struct thread_scope *scope)
{
	if (scope->is_inherited)
		return;
	procfs_append_children(scope->tid, &scope->earlier_children);
	pid_list_sort(&scope->earlier_children);
	scope->is_inherited = true;
}

/* A thread that has exited may have left heirs, and is taken for the first of its process. */
static pid_t process_of(struct thread_scope *scope)
{
	struct task_status status = { .process = scope->tid };

	if (scope->lineage.count)
		return scope->lineage.pids[0];
	procfs_status(scope->tid, &status);
	pid_list_append(&scope->lineage, status.process);
	return status.process;
}

/* A process's threads come one after another, and all have the same ancestors. */
void thread_scope_find_ancestors(struct thread_scope *scope)
{
	static struct pid_list last;
	static uint64_t last_found_ns;
	struct ancestor at = { .pid = process_of(scope) };

	if (!last.count || last.pids[0] != at.pid ||
	    pc_now_ns() > last_found_ns + LINEAGE_KEPT_MS * PC_NS_PER_MS) {
		for (last.count = 0; at.pid && pid_list_append(&last, at.pid) == 0;)
			procfs_next_ancestor(&at);
		last_found_ns = pc_now_ns();
	}
	for (size_t i = 1; i < last.count; i++)
		pid_list_append(&scope->lineage, last.pids[i]);
}

static bool is_heir(struct thread_scope *inner, struct thread_scope *outer)
{
	if (!outer->is_inherited)
		return false;

	pid_t process = process_of(outer);
	if (process_of(inner) == process)
		return true;
	for (size_t i = 1; i < inner->lineage.count; i++)
		if (inner->lineage.pids[i] == process)
			return !pid_list_has(&outer->earlier_children, inner->lineage.pids[i - 1]);
	return false;
}

bool thread_scopes_overlap(struct thread_scope *a, struct thread_scope *b)
{
	return a->tid == b->tid || is_heir(a, b) || is_heir(b, a);
}

void thread_scope_clear(struct thread_scope *scope)
{
	free(scope->earlier_children.pids);
	free(scope->lineage.pids);
	*scope = (struct thread_scope){ 0 };
}
