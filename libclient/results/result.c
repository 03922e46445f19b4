#include "libclient/results/result.h"

#include <sys/param.h>
#include <sys/utsname.h>

struct pc_result *pc_result_new(struct pc_arena *arena)
{
	struct pc_result *result = PC_NEW(arena, struct pc_result);

	if (!result)
		return NULL;
	result->arena = arena;
	result->host = result->program = result->job = result->name = "";
	result->user = result->file = result->label = "";
	result->target.cgroup = result->target.job = result->target.cpus = "";
	result->uid = result->job_restarts = result->rank = result->exit_status = PC_UNKNOWN;
	return result;
}

struct pc_result *pc_result_new_here(struct pc_arena *arena)
{
	struct pc_result *result = pc_result_new(arena);
	struct utsname system = { 0 };

	if (!result)
		return NULL;
	uname(&system);
	result->host = pc_arena_text(arena, system.nodename);
	return result;
}

void pc_result_set_elapsed(struct pc_result *result, uint64_t elapsed_ns)
{
	result->elapsed_ns = (int64_t)elapsed_ns;
	result->started_ms = (int64_t)((pc_date_ns() - elapsed_ns) / PC_NS_PER_MS);
}

double pc_results_common_ms(const struct pc_result *a, const struct pc_result *b)
{
	if (!a->started_ms || !b->started_ms)
		return (double)MIN(a->elapsed_ns, b->elapsed_ns) / PC_NS_PER_MS;

	double from = (double)MAX(a->started_ms, b->started_ms);
	return MAX(0, MIN(pc_result_ended_ms(a), pc_result_ended_ms(b)) - from);
}

void pc_result_take_common_origin(struct pc_result *result, struct pc_results parts)
{
	PC_FOR_EACH (item, parts) {
		const struct pc_result *part = *item;
		bool is_first = item == parts.items;

		result->host = is_first || result->host == part->host ? part->host : "";
		result->program = is_first || result->program == part->program ? part->program : "";
		result->job = is_first || result->job == part->job ? part->job : "";
		result->rank = is_first || result->rank == part->rank ? part->rank : PC_UNKNOWN;
	}
}

struct pc_texts pc_notes_of_all(struct pc_arena *arena, struct pc_results parts)
{
	struct pc_texts notes = { 0 };
	struct pc_map *seen = NULL;

	PC_FOR_EACH (part, parts) {
		PC_FOR_EACH (note, (*part)->notes) {
			void **was_seen = pc_map_value(arena, &seen, note, sizeof(*note));

			if (was_seen && !*was_seen) {
				*was_seen = *part;
				PC_APPEND(arena, notes, *note);
			}
		}
	}
	return notes;
}

const struct pc_path *pc_path_child(struct pc_arena *arena, const struct pc_path *parent,
                                    const char *name, bool is_phase)
{
	struct pc_path path = { parent, pc_arena_text(arena, name), parent ? parent->depth + 1 : 1,
		                is_phase };

	return pc_arena_intern(arena, &path, sizeof(path));
}

const struct pc_launch *pc_launch_intern(struct pc_arena *arena, const char *job, int32_t rank)
{
	struct pc_launch launch = { pc_arena_text(arena, job), rank };

	return *job || rank != PC_UNKNOWN ? pc_arena_intern(arena, &launch, sizeof(launch)) : NULL;
}

const char *pc_status_name(enum pc_status status)
{
	static const char *const names[] = { "exact", "estimated", "partial", "not-counted" };

	return names[status];
}

const char *pc_target_kind_name(const struct pc_target_info *target)
{
	static const char *const names[] = {
		[PC_TARGET_PROCESS] = "process", [PC_TARGET_THREAD] = "thread",
		[PC_TARGET_CGROUP] = "cgroup",   [PC_TARGET_CPUS] = "cpus",
		[PC_TARGET_MACHINE] = "machine",
	};

	return target->is_known ? names[target->kind] : "unknown";
}
