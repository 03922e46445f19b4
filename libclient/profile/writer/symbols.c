#include "libclient/profile/writer/symbols.h"

#include <string.h>

#include "libclient/profile/writer/mapped_file.h"

/* From the C++ ABI, whose header is not for C. */
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

char *pc_demangle(const char *name)
{
	enum {
		OUT_OF_MEMORY = -1
	};
	int status = 0;
	char *readable =
		strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, &status) : NULL;

	return readable || status == OUT_OF_MEMORY ? readable : strdup(name);
}

/* Of several names for one function, the plainest comes last: malloc after __libc_malloc. */
static int by_offset(const void *left, const void *right)
{
	const struct pc_symbol *a = left, *b = right;

	if (a->offset != b->offset)
		return a->offset < b->offset ? -1 : 1;
	int underscores = (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
	return underscores ? underscores : (int)strlen(b->name) - (int)strlen(a->name);
}

/* libdwfl's own search by address reads the whole table each time. */
static int sort_functions(struct pc_symbols *symbols, Dwfl_Module *module)
{
	GElf_Addr bias = 0;
	Elf *elf = dwfl_module_getelf(module, &bias);
	int count = dwfl_module_getsymtab(module);

	if (errno == ENOMEM)
		return -ENOMEM;
	if (!elf || count <= 0)
		return 0;
	if (!(symbols->sorted = calloc((size_t)count, sizeof(*symbols->sorted))))
		return -ENOMEM;
	for (int i = 0; i < count; i++) {
		struct pc_symbol *next = &symbols->sorted[symbols->count];
		GElf_Addr address;
		GElf_Sym entry;

		next->name = dwfl_module_getsym_info(module, i, &entry, &address, NULL, NULL, NULL);
		if (!next->name || !entry.st_size || entry.st_shndx == SHN_UNDEF ||
		    GELF_ST_TYPE(entry.st_info) != STT_FUNC)
			continue;
		next->size = entry.st_size;
		symbols->count += pc_elf_offset_of(elf, address - bias, &next->offset);
	}
	if (errno == ENOMEM)
		return -ENOMEM;
	qsort(symbols->sorted, symbols->count, sizeof(*symbols->sorted), by_offset);
	return 0;
}

static int load(struct pc_symbols *symbols, const char *path, uint64_t inode, uint64_t mapped_ns)
{
	static const Dwfl_Callbacks standard = { .find_debuginfo = dwfl_standard_find_debuginfo };
	PC_AUTO(close) int fd = pc_mapped_file_open(path, inode, mapped_ns);

	if (fd < 0)
		return fd;
	if (!(symbols->session = dwfl_begin(symbols->search ? symbols->search : &standard)))
		return -ENOMEM;

	/* libdwfl's error codes are private. Only errno tells a lack of memory from a lack of
	 * symbols. */
	errno = 0;
	Dwfl_Module *module = dwfl_report_elf(symbols->session, path, path, fd, 0, true);
	dwfl_report_end(symbols->session, NULL, NULL);
	if (!module)
		return errno == ENOMEM ? -ENOMEM : 0;
	symbols->fd = pc_move_fd(&fd);
	symbols->module = module;
	return sort_functions(symbols, module);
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
	free(symbols->sorted);
	*symbols = (struct pc_symbols){ .search = symbols->search };
}

const struct pc_symbol *pc_symbols_find(const struct pc_symbols *symbols, uint64_t offset)
{
	size_t low = 0, high = symbols->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (symbols->sorted[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	const struct pc_symbol *symbol = low ? &symbols->sorted[low - 1] : NULL;
	return symbol && offset - symbol->offset < symbol->size ? symbol : NULL;
}
