#include "libclient/profile/writer/mapped_file.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>

static bool is_after(struct timespec stamp, uint64_t ns)
{
	return stamp.tv_sec > 0 && pc_timespec_ns(stamp) > ns;
}

/* Overlays change an inode's upper bits. Either stamp alone moves for harmless reasons. */
static bool is_same_file(const struct stat *file, uint64_t inode, uint64_t mapped_ns)
{
	return S_ISREG(file->st_mode) && (uint32_t)file->st_ino == (uint32_t)inode &&
	       !(is_after(file->st_mtim, mapped_ns) && is_after(file->st_ctim, mapped_ns));
}

int pc_mapped_file_open(const char *path, uint64_t inode, uint64_t mapped_ns)
{
	PC_AUTO(close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct stat file;

	if (fd < 0 || fstat(fd, &file) < 0)
		return errno == ENOMEM ? -ENOMEM : -ESTALE;
	return is_same_file(&file, inode, mapped_ns) ? pc_move_fd(&fd) : -ESTALE;
}

/* The kernel maps the whole image, which ends with its section headers. */
Elf *pc_vdso_open(void)
{
	Elf64_Ehdr *image = (Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	elf_version(EV_CURRENT);
	return image ? elf_memory((char *)image,
	                          image->e_shoff + (size_t)image->e_shnum * image->e_shentsize)
	             : NULL;
}

static bool translate(Elf *elf, uint64_t place, bool is_address, uint64_t *ret)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		uint64_t distance = place - (is_address ? segment.p_vaddr : segment.p_offset);

		if (segment.p_type == PT_LOAD && distance < segment.p_filesz) {
			*ret = distance + (is_address ? segment.p_offset : segment.p_vaddr);
			return true;
		}
	}
	return false;
}

bool pc_elf_offset_of(Elf *elf, uint64_t address, uint64_t *ret)
{
	return translate(elf, address, true, ret);
}

bool pc_elf_address_of(Elf *elf, uint64_t offset, uint64_t *ret)
{
	return translate(elf, offset, false, ret);
}
