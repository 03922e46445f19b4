#include "libclient/profile/initial_maps.h"

#include <inttypes.h>
#include <string.h>

#include "proto/text.h"

void pc_initial_maps_clear(struct pc_initial_maps *maps)
{
	while (maps->count)
		free(maps->mappings[--maps->count].path);
	free(PC_MOVE(maps->mappings));
}

static void add_line(struct pc_initial_maps *maps, char *line)
{
	struct pc_mapping mapping = { 0 }, *grown;
	char rights[5];
	int path_at = 0;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
	           &mapping.start, &mapping.end, rights, &mapping.offset, &mapping.inode,
	           &path_at) < 5 ||
	    !strchr(rights, 'x') ||
	    !(grown = reallocarray(maps->mappings, maps->count + 1, sizeof(*grown))))
		return;
	maps->mappings = grown;
	mapping.path = strndup(line + path_at, strcspn(line + path_at, "\n"));
	if (mapping.path)
		grown[maps->count++] = mapping;
}

void pc_initial_maps_read(struct pc_initial_maps *maps, pid_t pid)
{
	/* Its own by this name, since the main thread, which has the map, may have exited. */
	PC_AUTO(fclose)
	FILE *file = fopen(pid == getpid() ? "/proc/thread-self/maps"
	                                   : phrase("/proc/%d/maps", pid).text,
	                   "re");
	struct pc_initial_maps fresh = { .read_ns = pc_date_ns() };
	PC_AUTO(free) char *line = NULL;

	for (size_t size = 0; file && getline(&line, &size, file) >= 0;)
		add_line(&fresh, line);
	pc_initial_maps_clear(fresh.count ? maps : &fresh);
	if (fresh.count)
		*maps = fresh;
}

static int by_address(const void *address, const void *item)
{
	const struct pc_mapping *mapping = item;

	return *(const uint64_t *)address < mapping->start
	               ? -1
	               : *(const uint64_t *)address >= mapping->end;
}

const struct pc_mapping *pc_initial_maps_find(const struct pc_initial_maps *maps, uint64_t address)
{
	return maps->count ? bsearch(&address, maps->mappings, maps->count, sizeof(*maps->mappings),
	                             by_address)
	                   : NULL;
}
