#include "libclient/profile/writer/debug_info.h"

#include <dwarf.h>
#include <setjmp.h>
#include <string.h>

#include "libclient/profile/writer/grow.h"

enum {
	NESTING_MAX = 500,
	ROOM_BYTES = 1 << 20,
	ROOM_BYTES_PER_UNIT = 4096,
};

static _Thread_local jmp_buf *on_no_memory;

__attribute__((noreturn)) static void fail(void)
{
	longjmp(*on_no_memory, 1);
}

void *pc_debug_need(void *memory)
{
	if (!memory)
		fail();
	return memory;
}

/* Call it when libdw has failed. Its error codes are private. */
static void fail_if_no_memory(void)
{
	if (errno == ENOMEM)
		fail();
}

/* libdw crashes if it gets no memory for a unit's hash table, so see first that there is some. */
static void need_room(size_t n_units)
{
	void *volatile room = malloc(ROOM_BYTES + n_units * ROOM_BYTES_PER_UNIT);

	free(pc_debug_need(room));
	errno = 0;
}

int pc_debug_info_run(struct pc_debug_info *info, void (*work)(struct pc_debug_info *, void *),
                      void *argument)
{
	jmp_buf here;

	on_no_memory = &here;
	if (setjmp(here))
		info->has_failed = true;
	if (!info->has_failed)
		work(info, argument);
	on_no_memory = NULL;
	return info->has_failed ? -ENOMEM : 0;
}

static void clear_unit(void *value)
{
	struct pc_unit *unit = value;

	free(unit->scopes);
	pc_ranges_clear(&unit->code);
}

void pc_debug_info_clear(struct pc_debug_info *info)
{
	pc_ranges_clear(&info->code);
	pc_cache_clear(&info->units, clear_unit);
	pc_cache_clear(&info->paths, free_at_exit);
	pc_cache_clear(&info->functions, free_at_exit);
	pc_cache_clear(&info->copies, NULL);
}

/* Linkers move the code that they have dropped to address 0. */
static void add_code(struct pc_ranges *code, Dwarf_Die *entry, struct pc_range range)
{
	Dwarf_Addr base;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &range.start, &range.end)) > 0;)
		if (range.start && !pc_ranges_add(code, range))
			fail();
}

static size_t count_units(Dwarf *dwarf)
{
	size_t count = 0;

	for (Dwarf_Off at = 0; dwarf_nextcu(dwarf, at, &at, NULL, NULL, NULL, NULL) == 0;)
		count++;
	return count;
}

/* .debug_aranges is of no use, since clang writes none. */
static void list_units(struct pc_debug_info *info)
{
	Dwarf *dwarf = info->symbols->dwarf;
	Dwarf_CU *unit = NULL;
	Dwarf_Die root;
	int r;

	info->is_listed = true;
	need_room(count_units(dwarf));
	dwarf_new_oom_handler(dwarf, fail);
	/* It has what dwz has found in several files. */
	if (dwarf_getalt(dwarf))
		dwarf_new_oom_handler(dwarf_getalt(dwarf), fail);
	while ((r = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL)) == 0)
		add_code(&info->code, &root, (struct pc_range){ .item = unit });
	if (r < 0)
		fail_if_no_memory();
	if (!pc_ranges_index(&info->code))
		fail();
}

static bool is_scope(int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
	       tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

/* A scope's ranges come after its parent's, and so the innermost is the one that is found. */
static void add_scopes(struct pc_unit *unit, Dwarf_Die *holder, size_t parent, int depth)
{
	Dwarf_Die entry;

	if (depth == NESTING_MAX)
		return;
	for (int r = dwarf_child(holder, &entry); r == 0; r = dwarf_siblingof(&entry, &entry)) {
		int tag = dwarf_tag(&entry);
		size_t index = unit->n_scopes;

		if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
		    tag == DW_TAG_catch_block)
			add_scopes(unit, &entry, parent, depth + 1);
		if (!is_scope(tag))
			continue;
		unit->scopes = pc_debug_need(pc_grow(unit->scopes, index, sizeof(*unit->scopes)));
		unit->scopes[unit->n_scopes++] = (struct pc_scope){ entry, parent };
		if (dwarf_hasattr(&entry, DW_AT_low_pc) || dwarf_hasattr(&entry, DW_AT_ranges))
			add_code(&unit->code, &entry, (struct pc_range){ .index = index });
		add_scopes(unit, &entry, index, depth + 1);
	}
}

static struct pc_unit *read_unit(struct pc_debug_info *info, Dwarf_CU *id)
{
	struct pc_unit *unit =
		pc_debug_need(pc_cache_value(&info->units, &id, sizeof(Dwarf_CU *), sizeof(*unit)));
	Dwarf_Die split;
	uint8_t type;

	if (unit->is_read)
		return unit;
	unit->is_read = true;
	need_room(1);
	if (dwarf_cu_info(id, NULL, &type, &unit->root, &split, NULL, NULL, NULL) != 0)
		return unit;

	bool is_split = type == DW_UT_skeleton && split.cu;
	if (is_split)
		dwarf_new_oom_handler(dwarf_cu_getdwarf(split.cu), fail);
	add_scopes(unit, is_split ? &split : &unit->root, PC_NO_SCOPE, 0);
	if (!pc_ranges_index(&unit->code))
		fail();
	return unit;
}

struct pc_unit *pc_debug_unit_at(struct pc_debug_info *info, Dwarf_Addr address)
{
	if (!info->is_listed)
		list_units(info);

	const struct pc_range *range = pc_ranges_find(&info->code, address);
	if (!range)
		return NULL;
	struct pc_unit *unit = read_unit(info, range->item);
	errno = 0;
	if (dwarf_getsrclines(&unit->root, &(Dwarf_Lines *){ NULL }, &(size_t){ 0 }) != 0)
		fail_if_no_memory();
	return unit;
}

struct pc_scope *pc_debug_scope_at(const struct pc_unit *unit, Dwarf_Addr address)
{
	const struct pc_range *range = pc_ranges_find(&unit->code, address);

	return range ? &unit->scopes[range->index] : NULL;
}

static int by_place(const void *entry, const void *scope)
{
	const char *a = ((const Dwarf_Die *)entry)->addr;
	const char *b = ((const struct pc_scope *)scope)->entry.addr;

	return (a > b) - (a < b);
}

/* With LTO, an entry lies in another unit than its code. */
Dwarf_Die *pc_debug_parent_of(struct pc_debug_info *info, const Dwarf_Die *entry)
{
	const struct pc_unit *unit = read_unit(info, entry->cu);
	const struct pc_scope *scope = unit->n_scopes ? bsearch(entry, unit->scopes, unit->n_scopes,
	                                                        sizeof(*scope), by_place)
	                                              : NULL;

	return scope && scope->parent != PC_NO_SCOPE ? &unit->scopes[scope->parent].entry : NULL;
}

int pc_debug_number(Dwarf_Die *entry, unsigned attribute)
{
	Dwarf_Attribute found;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(entry, attribute, &found), &number) == 0
	               ? (int)(number & INT32_MAX)
	               : 0;
}

/* For the caller to free. libdw has put the unit's folder before some names already. */
static char *whole_path(Dwarf_Die *root, const char *name)
{
	Dwarf_Attribute found;
	const char *folder = dwarf_formstring(dwarf_attr_integrate(root, DW_AT_comp_dir, &found));
	bool is_whole = *name == '/' || !folder || strncmp(name, folder, strlen(folder)) == 0;
	char *path;

	if (asprintf(&path, "%s%s%s", is_whole ? "" : folder, is_whole ? "" : "/", name) < 0)
		return NULL;
	if (*path != '/' || !strstr(path, "./"))
		return path;

	/* Units reach one header by different ways. Links decide where ".." leads. */
	char *direct = realpath(path, NULL);
	if (!direct && errno != ENOMEM)
		return path;
	free(path);
	return direct;
}

static const char *path_of(struct pc_debug_info *info, Dwarf_Die *root, const char *name)
{
	if (!name)
		return NULL;
	char **path =
		pc_debug_need(pc_cache_value(&info->paths, &name, sizeof(name), sizeof(*path)));
	if (!*path)
		*path = pc_debug_need(whole_path(root, name));
	return *path;
}

/* dwarf_decl_file() takes file 0 for none, which it is not from DWARF 5 on. */
const char *pc_debug_file(struct pc_debug_info *info, Dwarf_Die *entry, unsigned attribute)
{
	Dwarf_Attribute found;
	Dwarf_Files *files;
	Dwarf_Half version;
	Dwarf_Word index;
	Dwarf_Die root;

	if (dwarf_formudata(dwarf_attr_integrate(entry, attribute, &found), &index) != 0 ||
	    !dwarf_cu_die(found.cu, &root, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!index && version < 5))
		return NULL;
	errno = 0;
	if (dwarf_getsrcfiles(&root, &files, NULL) == 0)
		return path_of(info, &root, dwarf_filesrc(files, index, NULL, NULL));
	fail_if_no_memory();
	return NULL;
}

const char *pc_debug_row_file(struct pc_debug_info *info, struct pc_unit *unit, Dwarf_Line *row)
{
	return path_of(info, &unit->root, dwarf_linesrc(row, NULL, NULL));
}
