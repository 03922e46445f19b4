#include "libclient/profile/writer/local_debuginfo.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>

#include "proto/base.h"

static bool has_build_id_of(Dwfl_Module *module, int fd)
{
	const unsigned char *wanted;
	const void *found;
	int length = dwfl_module_build_id(module, &wanted, &(GElf_Addr){ 0 });
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	bool is_same = length > 0 && elf && dwelf_elf_gnu_build_id(elf, &found) == length &&
	               memcmp(found, wanted, (size_t)length) == 0;

	elf_end(elf);
	return is_same;
}

/* By build id under /usr/lib/debug, and then by the file's .gnu_debuglink, as gdb looks. */
int pc_find_local_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                            const char *path, const char *link, GElf_Word crc, char **ret_path)
{
	static const char *const formats[] = { "%.*s%s", "%.*s.debug/%s", "/usr/lib/debug%.*s%s" };
	int found =
		dwfl_build_id_find_debuginfo(module, data, name, base, path, link, crc, ret_path);

	if (found >= 0)
		fcntl(found, F_SETFD, FD_CLOEXEC);
	for (size_t i = 0; found < 0 && path && link && i < PC_LENGTH(formats); i++) {
		char *text;

		if (asprintf(&text, formats[i], (int)(basename(path) - path), path, link) < 0)
			break;
		PC_AUTO(free) char *candidate = text;
		PC_AUTO(close)
		int fd = open(candidate, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

		if (fd >= 0 && has_build_id_of(module, fd)) {
			found = pc_move_fd(&fd);
			*ret_path = PC_MOVE(candidate);
		}
	}
	return found;
}
