#include "libclient/profile/writer/symbols.h"

#include <string.h>

#include "libclient/profile/writer/elf_section.h"
#include "libclient/profile/writer/local_debuginfo.h"
#include "libclient/profile/writer/mapped_file.h"
#include "proto/text.h"

/* Of several names for one function, the plainest comes last: malloc after __libc_malloc. */
static int by_address(const void *left, const void *right)
{
	const struct pc_range *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->kind != b->kind || a->kind == PC_SYMBOL_NONE)
		return a->kind - b->kind;
	int underscores = (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
	return underscores ? underscores : (int)strcspn(b->name, "@") - (int)strcspn(a->name, "@");
}

void pc_symbols_sort(struct pc_ranges *ranges)
{
	if (ranges->count)
		qsort(ranges->items, ranges->count, sizeof(*ranges->items), by_address);
}

/* Returns false if memory has run out. */
static bool add_symbol(struct pc_symbols *symbols, int index)
{
	struct pc_range range = { 0 };
	GElf_Word section_index;
	GElf_Shdr section;
	GElf_Sym entry;
	Elf *elf;

	range.name = dwfl_module_getsym_info(symbols->module, index, &entry, &range.start,
	                                     &section_index, &elf, NULL);
	/* arm64's "$x" marks code, and the vDSO's weak names would pass for libc's. */
	if (!range.name || !*range.name || *range.name == '$' || entry.st_shndx == SHN_UNDEF ||
	    (symbols->is_vdso && GELF_ST_BIND(entry.st_info) == STB_WEAK))
		return true;

	int type = GELF_ST_TYPE(entry.st_info);
	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    !gelf_getshdr(elf_getscn(elf, section_index), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return true;

	if (!entry.st_size) {
		range.kind = PC_SYMBOL_LABEL;
		range.end = range.start - entry.st_value + section.sh_addr + section.sh_size;
		return pc_ranges_add(&symbols->labels, range);
	}
	range.kind = type == STT_GNU_IFUNC ? PC_SYMBOL_IFUNC : PC_SYMBOL_FUNCTION;
	range.end = range.start + entry.st_size;
	return pc_ranges_add(&symbols->functions, range);
}

/* libdw does without a section that it could not decompress, and then overwrites errno. */
static bool lacked_memory(Dwarf *dwarf)
{
	static const char *const needed[] = { ".debug_abbrev", ".debug_addr",   ".debug_info",
		                              ".debug_line",   ".debug_ranges", ".debug_rnglists",
		                              ".debug_str" };

	for (struct pc_section each = { 0 }; pc_section_next(dwarf_getelf(dwarf), &each);)
		if ((each.header.sh_flags & SHF_COMPRESSED) &&
		    pc_text_starts_with_any(each.name, needed, PC_LENGTH(needed)) &&
		    (elf_compress(each.handle, 0, 0) > 0 || errno == ENOMEM))
			return true;
	return false;
}

/* libdwfl's own search by address reads the whole table each time. */
static int read_module(struct pc_symbols *symbols)
{
	int count = dwfl_module_getsymtab(symbols->module);

	symbols->elf = dwfl_module_getelf(symbols->module, &(GElf_Addr){ 0 });
	symbols->build_id_size =
		dwfl_module_build_id(symbols->module, &symbols->build_id, &(GElf_Addr){ 0 });
	if (errno == ENOMEM)
		return -ENOMEM;
	symbols->dwarf = dwfl_module_getdwarf(symbols->module, &symbols->dwarf_bias);
	if (symbols->dwarf && lacked_memory(symbols->dwarf))
		return -ENOMEM;
	for (int i = 0; i < count; i++)
		if (errno == ENOMEM || !add_symbol(symbols, i))
			return -ENOMEM;
	if (errno == ENOMEM)
		return -ENOMEM;
	pc_symbols_sort(&symbols->functions);
	return pc_ranges_index(&symbols->functions) ? 0 : -ENOMEM;
}

static int find_vdso(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                     char **ret_path, Elf **ret)
{
	(void)module, (void)data, (void)name, (void)base, (void)ret_path;
	*ret = pc_vdso_open();
	return -1;
}

/*
 * For a file with a build id, the standard search loads debuginfod's client, with curl and thirty
 * other libraries, even if there is no server to ask.
 */
static int find_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                          const char *path, const char *link, GElf_Word crc, char **ret_path)
{
	const char *servers = secure_getenv("DEBUGINFOD_URLS");
	bool has_id = dwfl_module_build_id(module, &(const unsigned char *){ NULL },
	                                   &(GElf_Addr){ 0 }) > 0;

	return (has_id && !(servers && *servers) ? pc_find_local_debuginfo
	                                         : dwfl_standard_find_debuginfo)(
		module, data, name, base, path, link, crc, ret_path);
}

static int load(struct pc_symbols *symbols, const char *path, uint64_t inode, uint64_t mapped_ns)
{
	static const Dwfl_Callbacks standard = { .find_elf = find_vdso,
		                                 .find_debuginfo = find_debuginfo };

	symbols->is_vdso = strcmp(path, PC_VDSO_PATH) == 0;
	PC_AUTO(close) int fd = symbols->is_vdso ? -1 : pc_mapped_file_open(path, inode, mapped_ns);
	if (fd < 0 && !symbols->is_vdso)
		return fd;
	if (!(symbols->session = dwfl_begin(symbols->search ? symbols->search : &standard)))
		return -ENOMEM;

	/* libdwfl's error codes are private. Only errno tells a lack of memory from a lack of
	 * symbols. */
	errno = 0;
	symbols->module = symbols->is_vdso
	                          ? dwfl_report_module(symbols->session, path, 0, UINT32_MAX)
	                          : dwfl_report_elf(symbols->session, path, path, fd, 0, true);
	dwfl_report_end(symbols->session, NULL, NULL);
	if (!symbols->module)
		return errno == ENOMEM ? -ENOMEM : 0;
	symbols->fd = pc_move_fd(&fd);
	return read_module(symbols);
}

/* A malloc() that finds brk() blocked sets errno although it works. The heap then has room. */
int pc_symbols_load(struct pc_symbols *symbols, const char *path, uint64_t inode,
                    uint64_t mapped_ns)
{
	int r = load(symbols, path, inode, mapped_ns);

	if (r != -ENOMEM)
		return r;
	pc_symbols_clear(symbols);
	return load(symbols, path, inode, mapped_ns);
}

void pc_symbols_clear(struct pc_symbols *symbols)
{
	dwfl_end(symbols->session);
	pc_ranges_clear(&symbols->functions);
	pc_ranges_clear(&symbols->labels);
	*symbols = (struct pc_symbols){ .search = symbols->search };
}

const char *pc_symbols_find(const struct pc_symbols *symbols, uint64_t address)
{
	const struct pc_range *function = pc_ranges_find(&symbols->functions, address);

	return function ? function->name : NULL;
}
