#include "libclient/interpose/next_function.h"

#include <dlfcn.h>

#include "libclient/interpose/dynamic_section.h"

PC_EXPORT int dlclose(void *handle)
{
	int (*next)(void *) = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose");
	int r = next(handle), saved_errno = errno;

	pc_objects_check();
	errno = saved_errno;
	return r;
}

struct search {
	const struct pc_object *caller;
	unsigned slot;

	unsigned n_definitions;
	void *found;
};

/* Whether the first was loaded before the second. */
static bool precedes(const struct link_map *map, const struct link_map *later)
{
	while (map && (map = map->l_next))
		if (map == later)
			return true;
	return false;
}

/* The object that holds an address of its dynamic section, or NULL. */
static const struct link_map *map_within(const struct link_map *map, uintptr_t start, size_t size)
{
	while (map && (uintptr_t)map->l_ld - start >= size)
		map = map->l_next;
	return map;
}

/* Only what follows the adapter counts, since what precedes it has had its turn. */
static void search_maps(const struct link_map *first, void *data)
{
	struct search *search = data;
	const char *symbol = pc_slot_symbols[search->slot];
	const struct link_map *adapter = map_within(first, (uintptr_t)_DYNAMIC, 1), *global = NULL;

	/* Any definition does for a library that relies on what its own loader needs. */
	for (const struct link_map *map = adapter; map && (map = map->l_next);) {
		void *definition = pc_link_map_symbol(map, symbol);

		if (definition && search->n_definitions++ == 0)
			search->found = definition;
		if (definition && definition == pc_global_definitions[search->slot])
			global = map;
	}
	if (search->n_definitions < 2)
		return;

	const struct link_map *caller =
		search->caller ? map_within(first, search->caller->start, search->caller->size)
			       : NULL;
	const struct link_map *local = pc_link_map_search(first, caller, symbol);
	bool has_local = precedes(adapter, local);

	/* The global scope comes first, but only as it was when the caller was loaded. */
	if (global && (!has_local || precedes(global, caller) || precedes(global, local)))
		search->found = pc_link_map_symbol(global, symbol);
	else if (has_local)
		search->found = pc_link_map_symbol(local, symbol);
}

pc_function *pc_next_find(struct pc_object *caller, unsigned slot)
{
	struct search search = { .caller = caller, .slot = slot };

	pc_with_link_maps(search_maps, &search);
	if (caller)
		caller->next[slot] = (pc_function *)search.found;
	return (pc_function *)search.found;
}

static int read_load_count(struct dl_phdr_info *object, size_t size, void *count)
{
	(void)size;
	*(uint64_t *)count = object->dlpi_adds + object->dlpi_subs;
	return 1;
}

void pc_next_read_global_scope(void)
{
	static _Atomic uint64_t last_count;
	uint64_t count = 0;
	int saved_errno = errno;

	dl_iterate_phdr(read_load_count, &count);
	if (count == last_count)
		return;
	for (unsigned slot = 0; slot < pc_n_slots; slot++) {
		struct search search = { .slot = slot };

		pc_with_link_maps(search_maps, &search);
		/* A lone definition needs no choice, so ask only while the parts load anyway. */
		if (search.n_definitions <= (last_count ? 1 : 0))
			continue;
		pc_global_definitions[slot] = dlsym(RTLD_NEXT, pc_slot_symbols[slot]);
		dlerror();
	}
	last_count = count;
	errno = saved_errno;
}

void pc_next_fail(unsigned slot)
{
	dprintf(STDERR_FILENO,
	        "libpcclient: %s calls %s, which only pcctl's adapter for regions defines; "
	        "give pcctl --regions none\n",
	        program_invocation_short_name, pc_slot_symbols[slot]);
	_exit(127);
}
