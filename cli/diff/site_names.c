#include "cli/diff/site_names.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "libclient/results/region_balance.h"

enum {
	ALIGNED_MAX = 1000, /* sites of one kind in one function; aligning takes their square */
};

struct site {
	const char *name;
	uint64_t position; /* a line, or an address */
	double calls, wall_ns;
};

struct sites PC_LIST(struct site);

/* The sites of A and of B whose names differ only in their positions. */
struct family {
	struct sites of[2];
};

struct families {
	struct pc_arena *arena;
	struct pc_map *by_stem;
	struct family_list PC_LIST(struct family *) list;
};

/* The name without its position, or NULL if it has none. */
static const char *stem_of(struct pc_arena *arena, const struct pc_path *path,
                           uint64_t *ret_position)
{
	const char *name = path->name, *colon = strrchr(name, ':'), *plus = strrchr(name, '+');
	bool is_address = plus && strncmp(plus, "+0x", 3) == 0 && (!colon || plus > colon);
	const char *mark = is_address ? plus : colon;
	char *end;

	if (!mark || mark[1] < '0' || mark[1] > '9')
		return NULL;
	*ret_position = strtoull(mark + 1, &end, is_address ? 16 : 10);

	/* A user's own name, such as "level:3", may end in a number too. */
	if (strcmp(end, ")") != 0 &&
	    (*end || !(pc_region_is_openmp(path) || pc_region_is_mpi(path))))
		return NULL;
	/* An address follows the program's name, which two builds seldom share. */
	while (is_address && mark > name && !strchr("( ", mark[-1]))
		mark--;
	return pc_arena_format(arena, "%.*s", (int)(mark - name), name);
}

static struct site *site_named(struct pc_arena *arena, struct sites *sites, struct site new)
{
	PC_FOR_EACH (site, *sites)
		if (site->name == new.name)
			return site;
	PC_APPEND(arena, *sites, new);
	return arena->has_failed ? NULL : &sites->items[sites->size - 1];
}

static void add_sites(struct families *families, const struct pc_result *result, size_t side)
{
	struct pc_arena *arena = families->arena;

	PC_FOR_EACH (region, result->regions) {
		struct site new = { .name = region->path->name };
		const char *stem = stem_of(arena, region->path, &new.position);
		void **known =
			stem ? pc_map_value(arena, &families->by_stem, &stem, sizeof(stem)) : NULL;

		if (known && !*known && (*known = PC_NEW(arena, struct family)))
			PC_APPEND(arena, families->list, *known);

		struct family *family = known ? *known : NULL;
		struct site *site = family ? site_named(arena, &family->of[side], new) : NULL;
		if (site) {
			site->calls += (double)region->calls.finished;
			site->wall_ns += pc_amount_to_double(region->calls.wall_ns);
		}
	}
}

static int by_position(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	return a->position == b->position ? strcmp(a->name, b->name)
	                                  : (a->position > b->position ? 1 : -1);
}

static double relative_difference(double a, double b)
{
	return a == b ? 0 : fabs(a - b) / MAX(fabs(a), fabs(b));
}

/* Calls weigh most, since a change of speed leaves them alone. */
static double distance(const struct site *a, const struct site *b)
{
	return 4 * relative_difference(a->calls, b->calls) +
	       relative_difference(a->wall_ns, b->wall_ns) + 0.25 * (a->name != b->name);
}

static void map_name(struct pc_arena *arena, struct pc_map **names, const char *from,
                     const char *to)
{
	void **place = pc_map_value(arena, names, &from, sizeof(from));

	if (place)
		*place = (void *)to;
}

/*
 * Pairs each site of the shorter list with one of the longer, keeping their order, so that the
 * distances add up to the least. Lists of one length can only pair off in order.
 */
static void align(struct pc_arena *arena, struct pc_map **names, const struct family *family)
{
	bool is_b_longer = family->of[1].size > family->of[0].size;
	struct sites few = family->of[!is_b_longer], many = family->of[is_b_longer];
	size_t spare = many.size - few.size, width = spare + 1;
	/* At i * width + skipped: of pairing the sites from i on, with so many passed over. */
	PC_AUTO(free) double *cost = calloc((few.size + 1UL) * width, sizeof(*cost));

	if (!cost) {
		arena->has_failed = true;
		return;
	}
	for (size_t i = few.size; i--;) {
		for (size_t skipped = width; skipped--;) {
			double *here = &cost[i * width + skipped];

			*here = distance(&few.items[i], &many.items[i + skipped]) + here[width];
			if (skipped < spare)
				*here = MIN(*here, here[1]);
		}
	}
	for (size_t i = 0, skipped = 0; i < few.size; i++) {
		while (skipped < spare &&
		       cost[i * width + skipped + 1] <= cost[i * width + skipped])
			skipped++;

		const char *pair[] = { few.items[i].name, many.items[i + skipped].name };
		map_name(arena, names, pair[is_b_longer], pair[!is_b_longer]);
	}
}

struct pc_map *site_names_match(const struct pc_result *a, const struct pc_result *b)
{
	struct families families = { .arena = a->arena };
	struct pc_map *names = NULL;

	add_sites(&families, a, 0);
	add_sites(&families, b, 1);
	PC_FOR_EACH (item, families.list) {
		struct sites *of = (*item)->of;

		if (!of[0].size || !of[1].size || MAX(of[0].size, of[1].size) > ALIGNED_MAX)
			continue;
		for (size_t side = 0; side < 2; side++)
			qsort(of[side].items, of[side].size, sizeof(struct site), by_position);

		/* One that stays unpaired must not be taken for the site of A's that has its line.
		 */
		PC_FOR_EACH (site, of[1])
			map_name(a->arena, &names, site->name,
			         pc_arena_format(a->arena, "%s\n", site->name));
		align(a->arena, &names, *item);
	}
	return names;
}

const struct pc_path *site_names_translate(struct pc_arena *arena, struct pc_map **names,
                                           const struct pc_path *path)
{
	void **name = pc_map_value(arena, names, &path->name, sizeof(path->name));
	const struct pc_path *parent =
		path->parent ? site_names_translate(arena, names, path->parent) : NULL;

	return pc_path_child(arena, parent, name && *name ? *name : path->name, path->is_phase);
}
