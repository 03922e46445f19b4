/* The unwind tables of one mapped file: its .eh_frame, or its .debug_frame. */
#pragma once

#include "cli/unwind/rule.h"
#include "libclient/profile/profile_data.h"

struct unwind_tables;

/* A file that cannot be read, or is no ELF file, just has no rules. NULL without memory. */
struct unwind_tables *unwind_tables_new(const struct pc_mapped_file *file);
void unwind_tables_free(struct unwind_tables *tables);

/*
 * The rule for an offset in the file, or NULL. If it gives *ret_owned too, the caller frees that.
 * Fails only for lack of memory.
 */
int unwind_tables_find(const struct unwind_tables *tables, uint64_t offset, const struct rule **ret,
                       struct rule **ret_owned);
