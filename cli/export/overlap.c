#include "cli/export/overlap.h"

#include <string.h>

struct counted_cgroup {
	const char *watch, *workload;        /* equal texts have equal addresses */
	const char *name, *path;             /* the name is the watch's, a newline and the path */
	const struct counted_cgroup *parent; /* the nearest that the watch counts */
	bool is_mixed;                       /* another workload is beneath it */
};

void overlaps_note(struct overlaps *overlaps, const char *watch, const char *path,
                   const char *workload)
{
	struct pc_arena *arena = &overlaps->arena;
	struct counted_cgroup *cgroup = PC_NEW(arena, struct counted_cgroup);
	const char *name = pc_arena_format(arena, "%s\n%s", watch, path);
	void **slot = pc_map_value(arena, &overlaps->by_name, name, strlen(name));

	if (!cgroup || !slot || arena->has_failed)
		return;
	*cgroup = (struct counted_cgroup){ .watch = pc_arena_text(arena, watch),
		                           .workload = pc_arena_text(arena, workload),
		                           .name = name,
		                           .path = name + strlen(watch) + 1 };
	*slot = cgroup;
	PC_APPEND(arena, overlaps->cgroups, cgroup);
}

static void visit_ancestors(struct overlaps *overlaps, struct counted_cgroup *cgroup)
{
	for (const char *end = cgroup->path; *end && (end = strchr(end + 1, '/'));) {
		void **slot = pc_map_value(&overlaps->arena, &overlaps->by_name, cgroup->name,
		                           (size_t)(end - cgroup->name));
		struct counted_cgroup *ancestor = slot ? *slot : NULL;

		if (ancestor) {
			ancestor->is_mixed |= ancestor->workload != cgroup->workload;
			cgroup->parent = ancestor;
		}
	}
}

int overlaps_export(struct overlaps *overlaps, struct families *families)
{
	struct labels labels;

	PC_FOR_EACH (each, overlaps->cgroups)
		visit_ancestors(overlaps, *each);
	PC_FOR_EACH (each, overlaps->cgroups) {
		const struct counted_cgroup *cgroup = *each;

		if (!cgroup->is_mixed && (!cgroup->parent || cgroup->parent->is_mixed))
			continue;
		labels.length = 0;
		labels_add(&labels, "watch", cgroup->watch);
		labels_add(&labels, "cgroup", cgroup->path);
		families_add(families, FAMILY_OVERLAPPING, &labels, 1);
	}
	return pc_arena_check(&overlaps->arena);
}
