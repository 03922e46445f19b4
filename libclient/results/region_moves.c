#include "libclient/results/region_moves.h"

#include <string.h>

#include "libclient/regions/shm_format.h"
#include "libclient/results/region_balance.h"

enum {
	NESTED_TEAMS_MAX = 8,
};

struct regions PC_LIST(const struct pc_region *);

struct index {
	struct pc_arena *scratch;
	struct pc_map *by_name; /* struct regions */
	struct pc_map *shares;  /* of outermost regions, by path, pid and tid */
};

static void **share_at(struct index *index, const struct pc_path *path, int32_t pid, int32_t tid)
{
	intptr_t key[] = { (intptr_t)path, pid, tid };

	return pc_map_value(index->scratch, &index->shares, key, sizeof(key));
}

static const struct pc_share *find_share(struct index *index, const struct pc_path *path,
                                         int32_t pid, int32_t tid)
{
	void **share = share_at(index, path, pid, tid);

	return share ? *share : NULL;
}

/* NULL without memory. */
static struct regions *named(struct index *index, const char *name)
{
	void **list = pc_map_value(index->scratch, &index->by_name, &name, sizeof(name));

	if (list && !*list)
		*list = PC_NEW(index->scratch, struct regions);
	return list ? *list : NULL;
}

static const struct pc_path *outermost_of(const struct pc_path *path)
{
	while (path->parent)
		path = path->parent;
	return path;
}

static void add_to_index(struct index *index, const struct pc_region *region)
{
	struct regions *namesakes = region->path->parent ? named(index, region->path->name) : NULL;

	if (namesakes && outermost_of(region->path)->name != region->path->name)
		PC_APPEND(index->scratch, *namesakes, region);
	for (size_t i = 0; !region->path->parent && i < region->shares.size; i++) {
		struct pc_share *thread = region->shares.items[i];
		void **place = share_at(index, region->path, thread->pid, thread->id);

		if (place)
			*place = thread;
	}
}

/*
 * A worker is a thread that has the region at its top level, and was never in the serial region
 * around the other thread's. Returns how long that serial region took, or -1 if there is no worker.
 */
static double time_around_team(struct index *index, const struct pc_region *outer,
                               const struct pc_region *inner)
{
	const struct pc_path *serial = outermost_of(inner->path);

	PC_FOR_EACH (leader, inner->shares) {
		const struct pc_share *around =
			find_share(index, serial, (*leader)->pid, (*leader)->id);

		PC_FOR_EACH (worker, outer->shares) {
			if (!around || (*worker)->pid != around->pid ||
			    find_share(index, serial, around->pid, (*worker)->id))
				continue;
			return around->calls.open ? __builtin_inf()
			                          : pc_amount_to_double(around->calls.wall_ns);
		}
	}
	return -1;
}

static const struct pc_path *common_part(const struct pc_path *a, const struct pc_path *b)
{
	while (a != b && a && b) {
		if (a->depth >= b->depth)
			a = a->parent;
		else
			b = b->parent;
	}
	return a == b ? a : NULL;
}

/* The paths under which the threads that started a team have its region. */
struct team {
	struct regions inner;
	const struct pc_path *parent; /* the part that they have in common */
};

static struct team find_team(struct index *index, const struct pc_region *outer)
{
	const struct regions *namesakes = named(index, outer->path->name);
	struct team team = { 0 };
	double around_ns = 0;
	bool leader_is_outside = false;

	for (size_t i = 0; namesakes && i < namesakes->size; i++) {
		const struct pc_region *inner = namesakes->items[i];
		double ns = time_around_team(index, outer, inner);

		if (ns < 0)
			continue;
		around_ns += ns;
		team.parent = team.inner.size ? common_part(team.parent, inner->path->parent)
		                              : inner->path->parent;
		PC_APPEND(index->scratch, team.inner, inner);
		PC_FOR_EACH (leader, inner->shares)
			leader_is_outside |= find_share(index, outer->path, (*leader)->pid,
			                                (*leader)->id) != NULL;
	}
	if (leader_is_outside)
		return (struct team){ team.inner, NULL };

	/* A thread that was there for longer than the serial region lasted was not inside it. */
	bool is_one_process =
		outer->shares.size &&
		outer->shares.items[0]->pid == outer->shares.items[outer->shares.size - 1]->pid;
	bool is_too_long =
		is_one_process && pc_amount_to_double(outer->calls.longest_ns) > around_ns;
	return is_too_long ? (struct team){ 0 } : team;
}

/* Two threads can each have the other's outermost region inside their own. Only one then moves. */
static void add_move(struct pc_arena *arena, struct pc_map **moves, const struct pc_path *from,
                     const struct pc_path *to)
{
	const struct pc_path *settled = to && *moves ? pc_path_moved(arena, moves, to) : to;
	void **place = settled && common_part(settled, from) != from
	                       ? pc_map_value(arena, moves, &from, sizeof(from))
	                       : NULL;

	if (place)
		*place = (void *)to;
}

/* It replaces what an earlier pass has said. */
static void note_split(struct pc_result *result, const char *name, bool has_moved)
{
	struct pc_arena *arena = result->arena;
	const char *cause = pc_arena_format(
		arena, "a team ran '%s' in several places, and only its first thread knows which",
		name);
	struct pc_texts notes = { 0 };

	PC_FOR_EACH (note, result->notes)
		if (strncmp(*note, cause, strlen(cause)) != 0)
			PC_APPEND(arena, notes, *note);
	PC_APPEND(arena, notes,
	          pc_arena_format(arena, "%s; %s", cause,
	                          has_moved ? "so it is shown once, for all of its threads"
	                                    : "--flat adds up all of its threads"));
	result->notes = notes;
}

struct pc_map *pc_team_moves(struct pc_result *result, bool moves_all)
{
	PC_AUTO(pc_arena_clear) struct pc_arena scratch = { 0 };
	struct pc_arena *arena = result->arena;
	struct index index = { .scratch = &scratch };
	struct pc_map *moves = NULL;
	const char *split = NULL;

	PC_FOR_EACH (region, result->regions)
		if (!region->path->is_phase)
			add_to_index(&index, region);
	PC_FOR_EACH (region, result->regions) {
		const struct pc_path *path = region->path;

		if (path->parent || path->is_phase || pc_region_is_waiting(path))
			continue;

		struct team team = find_team(&index, region);
		if (!team.inner.size)
			continue;
		bool is_split = team.inner.size > 1 || !team.parent;
		split = is_split && !split ? path->name : split;
		if (is_split && !moves_all)
			continue;

		const struct pc_path *joined = pc_path_child(arena, team.parent, path->name, false);
		add_move(arena, &moves, path, joined);
		PC_FOR_EACH (inner, team.inner)
			add_move(arena, &moves, (*inner)->path, joined);
	}
	if (split)
		note_split(result, split, moves_all);
	arena->has_failed |= scratch.has_failed;
	return moves;
}

static const struct pc_path *moved(struct pc_arena *arena, struct pc_map **moves,
                                   const struct pc_path *path, unsigned steps_left)
{
	void **place = pc_map_value(arena, moves, &path, sizeof(path));
	const struct pc_path *to = place && *place && steps_left ? *place : path;

	/* The place that it moves to may itself be in a region that moves, as with nested teams. */
	if (!to->parent)
		return to;
	const struct pc_path *parent = moved(arena, moves, to->parent, steps_left - (to != path));
	return parent == to->parent ? to : pc_path_child(arena, parent, to->name, to->is_phase);
}

const struct pc_path *pc_path_moved(struct pc_arena *arena, struct pc_map **moves,
                                    const struct pc_path *path)
{
	const struct pc_path *to = moved(arena, moves, path, NESTED_TEAMS_MAX);

	return to && to->depth > PC_REGION_DEPTH_MAX ? path : to;
}
