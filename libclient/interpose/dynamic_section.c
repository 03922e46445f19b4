#include "libclient/interpose/dynamic_section.h"

#include <string.h>
#include <sys/auxv.h>

enum {
	VERSION_HIDDEN = 0x8000,
	SEARCHED_MAX = 256,
};

struct visit {
	void (*function)(const struct link_map *first, void *data);
	void *data;
};

static int visit_once(struct dl_phdr_info *object, size_t size, void *data)
{
	const struct visit *visit = data;

	(void)object;
	(void)size;
	visit->function(_r_debug.r_map, visit->data);
	return 1;
}

/* dl_iterate_phdr() has a lock of its own, which no constructor runs under. */
void pc_with_link_maps(void (*function)(const struct link_map *first, void *data), void *data)
{
	dl_iterate_phdr(visit_once, &(struct visit){ function, data });
}

static const ElfW(Dyn) * find_entry(const ElfW(Dyn) * entry, ElfW(Sxword) tag)
{
	for (; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry;
	return NULL;
}

/* The loader has added the bias already, unless the section is read-only. */
static const void *find_table(const struct link_map *map, ElfW(Sxword) tag)
{
	const ElfW(Dyn) *entry = find_entry(map->l_ld, tag);

	if (!entry)
		return NULL;
	uintptr_t address = entry->d_un.d_ptr;
	return (const void *)(address < map->l_addr ? address + map->l_addr : address);
}

static const char *text_at(const struct link_map *map, size_t offset)
{
	return (const char *)find_table(map, DT_STRTAB) + offset;
}

static void *definition_at(const struct link_map *map, uint32_t index, const char *name)
{
	const ElfW(Sym) *symbol = (const ElfW(Sym) *)find_table(map, DT_SYMTAB) + index;
	const ElfW(Versym) *versions = find_table(map, DT_VERSYM);
	uintptr_t address = map->l_addr + symbol->st_value;

	if (symbol->st_shndx == SHN_UNDEF || (versions && versions[index] & VERSION_HIDDEN) ||
	    strcmp(text_at(map, symbol->st_name), name) != 0)
		return NULL;
	if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
		return ((void *(*)(unsigned long))address)(getauxval(AT_HWCAP));
	return (void *)address;
}

struct gnu_hash_table {
	uint32_t n_buckets, first_index, n_filter_words, filter_shift;
	ElfW(Addr) filter[]; /* then the buckets, and a hash for each symbol from first_index on */
};

static void *find_by_gnu_hash(const struct link_map *map, const struct gnu_hash_table *table,
                              const char *symbol)
{
	const uint32_t *buckets = (const uint32_t *)(table->filter + table->n_filter_words);
	const uint32_t *hashes = buckets + table->n_buckets;
	uint32_t hash = 5381;

	for (const char *at = symbol; *at; at++)
		hash = hash * 33 + (unsigned char)*at;
	for (uint32_t index = table->n_buckets ? buckets[hash % table->n_buckets] : 0; index;) {
		/* Its lowest bit marks the last of a bucket. */
		uint32_t other = hashes[index - table->first_index];
		void *found = (other | 1) == (hash | 1) ? definition_at(map, index, symbol) : NULL;

		if (found)
			return found;
		index = other & 1 ? 0 : index + 1;
	}
	return NULL;
}

void *pc_link_map_symbol(const struct link_map *map, const char *symbol)
{
	const struct gnu_hash_table *table = find_table(map, DT_GNU_HASH);
	void *found = NULL;

	if (table)
		return find_by_gnu_hash(map, table, symbol);

	/* The older table's second word is the number of symbols. */
	const uint32_t *older = find_table(map, DT_HASH);
	for (uint32_t index = 0; older && !found && index < older[1]; index++)
		found = definition_at(map, index, symbol);
	return found;
}

const struct link_map *pc_link_map_named(const struct link_map *first, const char *name)
{
	for (const struct link_map *map = first; map; map = map->l_next) {
		const ElfW(Dyn) *soname = find_entry(map->l_ld, DT_SONAME);

		if (strcmp(basename(map->l_name), basename(name)) == 0 ||
		    (soname && strcmp(text_at(map, soname->d_un.d_val), name) == 0))
			return map;
	}
	return NULL;
}

struct queue {
	size_t size;
	const struct link_map *items[SEARCHED_MAX];
};

static void add_once(struct queue *queue, const struct link_map *map)
{
	for (size_t i = 0; i < queue->size; i++)
		if (queue->items[i] == map)
			return;
	if (map && queue->size < SEARCHED_MAX)
		queue->items[queue->size++] = map;
}

const struct link_map *pc_link_map_search(const struct link_map *first, const struct link_map *root,
                                          const char *symbol)
{
	struct queue queue = { 0 };

	add_once(&queue, root);
	for (size_t i = 0; i < queue.size; i++) {
		const struct link_map *map = queue.items[i];

		if (pc_link_map_symbol(map, symbol))
			return map;
		for (const ElfW(Dyn) *at = map->l_ld; (at = find_entry(at, DT_NEEDED)); at++)
			add_once(&queue, pc_link_map_named(first, text_at(map, at->d_un.d_val)));
	}
	return NULL;
}
