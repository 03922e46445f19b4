#include "daemon/counting/thread_scope.h"

void thread_scope_inherit(struct thread_scope *scope)
{
	if (!scope->is_inherited)
		procfs_append_children(scope->tid, &scope->earlier_children);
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

void thread_scope_find_ancestors(struct thread_scope *scope)
{
	struct ancestor at = { .pid = process_of(scope) };

	do
		procfs_next_ancestor(&at);
	while (at.pid && pid_list_append(&scope->lineage, at.pid) == 0);
}

static bool is_earlier_child(const struct thread_scope *scope, pid_t process)
{
	for (size_t i = 0; i < scope->earlier_children.count; i++)
		if (scope->earlier_children.pids[i] == process)
			return true;
	return false;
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
			return !is_earlier_child(outer, inner->lineage.pids[i - 1]);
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
