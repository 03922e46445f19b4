/* The sections of an ELF file, one after another. */
#pragma once

#include <gelf.h>

#include "proto/base.h"

/* Start from zero. */
struct pc_section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name;
};

static inline bool pc_section_next(Elf *elf, struct pc_section *section)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names) != 0 ||
	    !(section->handle = elf_nextscn(elf, section->handle)) ||
	    !gelf_getshdr(section->handle, &section->header))
		return false;
	if (!(section->name = elf_strptr(elf, names, section->header.sh_name)))
		section->name = "";
	return true;
}

/* Returns false if memory has run out. A section that cannot be read has no bytes. */
static inline bool pc_section_read(Elf_Scn *handle, Elf_Data **ret)
{
	static Elf_Data empty;

	errno = 0;
	Elf_Data *data = elf_getdata(handle, NULL);
	*ret = data && data->d_buf ? data : &empty;
	return data || errno != ENOMEM;
}
