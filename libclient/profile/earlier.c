#include "libclient/profile/earlier.h"

#include <inttypes.h>
#include <string.h>

#include "proto/text.h"

void pc_earlier_clear(struct pc_earlier_code *code)
{
	while (code->count)
		free(code->mappings[--code->count].path);
	free(PC_MOVE(code->mappings));
}

static void add_line(struct pc_earlier_code *code, char *line)
{
	struct pc_mapping mapping = { 0 }, *grown;
	char rights[5];
	int path_at = 0;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
	           &mapping.start, &mapping.end, rights, &mapping.offset, &mapping.inode,
	           &path_at) < 5 ||
	    !strchr(rights, 'x') ||
	    !(grown = reallocarray(code->mappings, code->count + 1, sizeof(*grown))))
		return;
	code->mappings = grown;
	mapping.path = strndup(line + path_at, strcspn(line + path_at, "\n"));
	if (mapping.path)
		grown[code->count++] = mapping;
}

void pc_earlier_read(struct pc_earlier_code *code, pid_t pid)
{
	/* Its own by this name, since the main thread, which has the map, may have exited. */
	PC_AUTO(fclose)
	FILE *maps = fopen(pid == getpid() ? "/proc/thread-self/maps"
	                                   : phrase("/proc/%d/maps", pid).text,
	                   "re");
	struct pc_earlier_code fresh = { .read_ns = pc_date_ns() };
	PC_AUTO(free) char *line = NULL;

	for (size_t size = 0; maps && getline(&line, &size, maps) >= 0;)
		add_line(&fresh, line);
	pc_earlier_clear(fresh.count ? code : &fresh);
	if (fresh.count)
		*code = fresh;
}

static int by_address(const void *address, const void *item)
{
	const struct pc_mapping *mapping = item;

	return *(const uint64_t *)address < mapping->start
	               ? -1
	               : *(const uint64_t *)address >= mapping->end;
}

const struct pc_mapping *pc_earlier_find(const struct pc_earlier_code *code, uint64_t address)
{
	return code->count ? bsearch(&address, code->mappings, code->count, sizeof(*code->mappings),
	                             by_address)
	                   : NULL;
}
