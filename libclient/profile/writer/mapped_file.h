/* Finding again the ELF image of code that a sampled process had mapped. */
#pragma once

#include <gelf.h>

#include "proto/base.h"

#define PC_VDSO_PATH "[vdso]"

/*
 * Gives a descriptor, -ENOMEM, or -ESTALE for a file that has gone, or has been changed since it
 * was mapped. What that holds now would describe other code.
 */
int pc_mapped_file_open(const char *path, uint64_t inode, uint64_t mapped_ns);

/* This process's vDSO, which one kernel gives to all 64-bit processes. NULL if there is none. */
Elf *pc_vdso_open(void);

/* These turn an address, as the file's own tables have it, into an offset in the file and back. */
bool pc_elf_offset_of(Elf *elf, uint64_t address, uint64_t *ret);
bool pc_elf_address_of(Elf *elf, uint64_t offset, uint64_t *ret);
