#include "cli/unwind/tables.h"

#include <string.h>

#include "libclient/profile/writer/mapped_file.h"

enum {
	PLT_SECTIONS_MAX = 4,
	ENTRY_CODE_SIZE = 256, /* of what the loader runs before its first function with tables */
};

struct unwind_tables {
	Elf *elf; /* NULL if there are none */
	bool is_vdso, is_loader;
	uint64_t entry;
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf; /* only for its .debug_frame */
	size_t n_plts;
	GElf_Shdr plts[PLT_SECTIONS_MAX];
};

static void read_tables(struct unwind_tables *tables)
{
	GElf_Ehdr header;
	GElf_Shdr section;
	size_t names = 0;

	if (gelf_getclass(tables->elf) != ELFCLASS64 || !gelf_getehdr(tables->elf, &header))
		return;
	tables->entry = header.e_entry;
	tables->eh_frame = dwarf_getcfi_elf(tables->elf);
	/* So that libelf has the segments before it loses the descriptor. */
	gelf_getphdr(tables->elf, 0, &(GElf_Phdr){ 0 });

	elf_getshdrstrndx(tables->elf, &names);
	for (Elf_Scn *each = NULL;
	     (each = elf_nextscn(tables->elf, each)) && gelf_getshdr(each, &section);) {
		const char *name = elf_strptr(tables->elf, names, section.sh_name);

		if (name && strstr(name, "debug_frame") && !tables->dwarf)
			tables->dwarf = dwarf_begin_elf(tables->elf, DWARF_C_READ, NULL);
		if (name && (strncmp(name, ".plt", 4) == 0 || strcmp(name, ".iplt") == 0) &&
		    tables->n_plts < PLT_SECTIONS_MAX)
			tables->plts[tables->n_plts++] = section;
	}
}

/*
 * All that is needed is read at once. A mapping would kill pcctl if the file were rebuilt during
 * the recording, and a build that is recorded runs more programs than pcctl could keep open.
 */
struct unwind_tables *unwind_tables_new(const struct pc_mapped_file *file)
{
	struct unwind_tables *tables = calloc(1, sizeof(*tables));
	PC_AUTO(close)
	int fd = *file->path == '/' ? pc_mapped_file_open(file->path, file->inode, file->mapped_ns)
	                            : -1;

	if (!tables)
		return NULL;
	elf_version(EV_CURRENT);
	tables->is_vdso = strcmp(file->path, PC_VDSO_PATH) == 0;
	tables->is_loader = strncmp(basename(file->path), "ld-", 3) == 0;
	if (tables->is_vdso)
		tables->elf = pc_vdso_open();
	else if (fd >= 0)
		tables->elf = elf_begin(fd, ELF_C_READ, NULL);
	if (tables->elf) {
		read_tables(tables);
		elf_cntl(tables->elf, ELF_C_FDDONE);
	}
	return tables;
}

void unwind_tables_free(struct unwind_tables *tables)
{
	if (!tables)
		return;
	dwarf_cfi_end(tables->eh_frame);
	dwarf_end(tables->dwarf);
	elf_end(tables->elf);
	free(tables);
}

/* A return address is looked up one byte early. A thread may also stop at the system call. */
static const struct rule *find_signal_return(const struct unwind_tables *tables, uint64_t offset)
{
	size_t size = 0, next = (offset + 3) / 4 * 4;
	const char *image = tables->is_vdso ? elf_rawfile(tables->elf, &size) : NULL;

	if (next < 4 || next >= size)
		return NULL;
	const struct rule *rule = rule_for_signal_return(image + next, size - next);
	return rule || offset % 4 ? rule
	                          : rule_for_signal_return(image + next - 4, size - next + 4);
}

static const struct rule *rule_by_convention(const struct unwind_tables *tables, uint64_t address)
{
	for (size_t i = 0; i < tables->n_plts; i++)
		if (address - tables->plts[i].sh_addr < tables->plts[i].sh_size)
			return &rule_at_entry;
	return tables->is_loader && address - tables->entry < ENTRY_CODE_SIZE ? &rule_outermost
	                                                                      : NULL;
}

int unwind_tables_find(const struct unwind_tables *tables, uint64_t offset, const struct rule **ret,
                       struct rule **ret_owned)
{
	uint64_t address;
	int r = 0;

	*ret = *ret_owned = NULL;
	if (!tables->elf || !pc_elf_address_of(tables->elf, offset, &address) ||
	    (*ret = find_signal_return(tables, offset)))
		return 0;
	if (tables->eh_frame)
		r = rule_from_tables(tables->eh_frame, address, ret_owned);
	if (r == 0 && !*ret_owned && tables->dwarf)
		r = rule_from_tables(dwarf_getcfi(tables->dwarf), address, ret_owned);
	*ret = *ret_owned ? *ret_owned : rule_by_convention(tables, address);
	return r;
}
