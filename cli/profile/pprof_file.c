#include "cli/profile/pprof_file.h"

#include <sys/param.h>
#include <zlib.h>

#include "cli/profile/report.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	UNPACKED_MAX = 256 << 20,
	ID_OFFSET = offsetof(Pc__Pprof__Location, id),
};

_Static_assert(offsetof(Pc__Pprof__Mapping, id) == ID_OFFSET &&
                       offsetof(Pc__Pprof__Function, id) == ID_OFFSET,
               "id_at() serves all three");

PC_DEFINE_AUTO(gzFile, gzclose)

static uint64_t id_at(const void *slot)
{
	return *(const uint64_t *)(*(const char *const *)slot + ID_OFFSET);
}

static int id_to_item(const void *id, const void *slot)
{
	return (*(const uint64_t *)id > id_at(slot)) - (*(const uint64_t *)id < id_at(slot));
}

static int by_id(const void *left, const void *right)
{
	return id_to_item(&(uint64_t){ id_at(left) }, right);
}

static void sort_by_id(void *items, size_t count)
{
	if (count)
		qsort(items, count, sizeof(void *), by_id);
}

static ptrdiff_t find(const void *list, size_t count, uint64_t id)
{
	const void *const *items = list;

	/* Most writers number their items from 1. */
	if (id - 1 < count && id_at(&items[id - 1]) == id)
		return (ptrdiff_t)id - 1;

	const void *const *found =
		count ? bsearch(&id, items, count, sizeof(*items), id_to_item) : NULL;
	return found ? found - items : -1;
}

ptrdiff_t pprof_find_mapping(const pprof_t *profile, uint64_t id)
{
	return find(profile->mappings, profile->n_mappings, id);
}

ptrdiff_t pprof_find_location(const pprof_t *profile, uint64_t id)
{
	return find(profile->locations, profile->n_locations, id);
}

ptrdiff_t pprof_find_function(const pprof_t *profile, uint64_t id)
{
	return find(profile->functions, profile->n_functions, id);
}

const char *pprof_string(const pprof_t *profile, int64_t index)
{
	return (uint64_t)index < profile->n_strings ? profile->strings[index] : "";
}

int pprof_fail_too_large(const char *path)
{
	return pc_fail(-EFBIG, "%s takes over %d MiB to load; read it with pprof",
	               pc_quote(path).text, PPROF_MEMORY_MAX >> 20);
}

int pprof_unpack(const char *path, struct obstack *arena, pprof_t **ret)
{
	PC_AUTO(gzclose) gzFile stream = gzopen(path, "rbe");
	PC_AUTO(free) uint8_t *bytes = NULL;
	size_t size = 0;
	int error;

	if (!stream)
		return pc_fail(-EIO, "cannot read %s: %m", pc_quote(path).text);
	for (size_t room = 0; size == room && size <= UNPACKED_MAX;) {
		room = MIN(2 * room + BUFSIZ, UNPACKED_MAX + 1);
		uint8_t *grown = realloc(bytes, room);

		if (!grown)
			return pc_fail_no_memory();
		bytes = grown;
		size += gzfread(bytes + size, 1, room - size, stream);

		const char *other_format = describe_other_format(bytes, size);
		if (other_format)
			return pc_fail(-EINVAL, "%s is %s", pc_quote(path).text, other_format);
	}
	if (size > UNPACKED_MAX)
		return pc_fail(-EFBIG, "%s unpacks to over %d MiB; read it with pprof",
		               pc_quote(path).text, UNPACKED_MAX >> 20);

	gzerror(stream, &error);
	if (error == Z_MEM_ERROR)
		return pc_fail_no_memory();

	pprof_t *profile = error ? NULL
	                         : arena_unpack(arena, &pc__pprof__profile__descriptor, bytes, size,
	                                        PPROF_MEMORY_MAX);
	if (!profile && !error && errno == EFBIG)
		return pprof_fail_too_large(path);
	if (!profile || !profile->n_sample_types)
		return pc_fail(-EINVAL,
		               "%s is damaged, or not a profile; give a file from 'pcctl record'",
		               pc_quote(path).text);

	sort_by_id(profile->mappings, profile->n_mappings);
	sort_by_id(profile->locations, profile->n_locations);
	sort_by_id(profile->functions, profile->n_functions);
	*ret = profile;
	return 0;
}
