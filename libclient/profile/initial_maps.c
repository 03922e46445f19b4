#include "libclient/profile/initial_maps.h"

#include <inttypes.h>
#include <string.h>

#include "proto/error.h"
#include "proto/text.h"

void pc_initial_maps_clear(struct pc_initial_maps *maps)
{
	while (maps->count)
		free(maps->mappings[--maps->count].path);
	free(PC_MOVE(maps->mappings));
}

/* Returns false if memory has run out. */
static bool add_line(struct pc_initial_maps *maps, char *line)
{
	struct pc_mapping mapping = { 0 }, *grown;
	char rights[5];
	int path_at = 0;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
	           &mapping.start, &mapping.end, rights, &mapping.offset, &mapping.inode,
	           &path_at) < 5 ||
	    !strchr(rights, 'x'))
		return true;
	/* The kernel's records give anonymous memory its address as offset; /proc gives 0. */
	if (!mapping.inode && !strstr(line, " [vdso]") && !strstr(line, " [vsyscall]"))
		mapping.offset = mapping.start;
	if (!(grown = reallocarray(maps->mappings, maps->count + 1, sizeof(*grown))))
		return false;
	maps->mappings = grown;
	if (!(mapping.path = strndup(line + path_at, strcspn(line + path_at, "\n"))))
		return false;
	grown[maps->count++] = mapping;
	return true;
}

int pc_initial_maps_read(struct pc_initial_maps *maps, pid_t pid)
{
	PC_AUTO(pc_initial_maps_clear) struct pc_initial_maps fresh = { .read_ns = pc_date_ns() };
	/* Its own by this name, since the main thread, which has the map, may have exited. */
	struct phrase path =
		pid == getpid() ? phrase("/proc/thread-self/maps") : phrase("/proc/%d/maps", pid);
	PC_AUTO(fclose) FILE *file = fopen(path.text, "re");
	PC_AUTO(free) char *line = NULL;

	for (size_t size = 0; file && getline(&line, &size, file) >= 0;)
		if (!add_line(&fresh, line))
			return pc_fail_no_memory();
	if ((!file || !feof(file)) && errno == ENOMEM)
		return pc_fail_no_memory();

	if (fresh.count) {
		struct pc_initial_maps old = *maps;

		*maps = fresh;
		fresh = old;
	}
	return 0;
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
