/*
 * libdw tells the bounds of one rule, but not of a function. Those begin the function's entry
 * (FDE), in an encoding that its common entry (CIE) gives.
 */
#include "libclient/profile/writer/eh_frame.h"

#include <dwarf.h>
#include <string.h>

#include "libclient/profile/writer/elf_section.h"

struct table {
	const unsigned char *identity;
	Elf_Data *data;
	uint64_t address;
};

/* Each letter may have data. Compilers put R, the encoding, last of those that do. */
static int encoding_of(const struct table *table, const Dwarf_FDE *fde)
{
	Dwarf_CFI_Entry common;

	if (dwarf_next_cfi(table->identity, table->data, true, fde->CIE_pointer, &(Dwarf_Off){ 0 },
	                   &common) != 0 ||
	    !dwarf_cfi_cie_p(&common))
		return DW_EH_PE_omit;

	const char *letter = strchr(common.cie.augmentation, 'R');
	if (!letter)
		return DW_EH_PE_absptr;
	return common.cie.augmentation_data_size && !strpbrk(letter, "PL")
	               ? common.cie.augmentation_data[common.cie.augmentation_data_size - 1]
	               : DW_EH_PE_omit;
}

/* It is empty for an encoding that compilers do not use here. */
static struct pc_range range_of(const struct table *table, const Dwarf_FDE *fde)
{
	int encoding = encoding_of(table, fde), form = encoding & ~DW_EH_PE_pcrel;
	size_t room = (size_t)(fde->end - fde->start);
	uint64_t wide[2] = { 0 }; /* the start and the size */
	int32_t narrow[2];

	if ((form == DW_EH_PE_sdata4 || form == DW_EH_PE_udata4) && room >= sizeof(narrow)) {
		memcpy(narrow, fde->start, sizeof(narrow));
		wide[0] = form == DW_EH_PE_sdata4 ? (uint64_t)narrow[0] : (uint32_t)narrow[0];
		wide[1] = (uint32_t)narrow[1];
	} else if ((form == DW_EH_PE_sdata8 || form == DW_EH_PE_udata8 ||
	            form == DW_EH_PE_absptr) &&
	           room >= sizeof(wide)) {
		memcpy(wide, fde->start, sizeof(wide));
	}
	if (encoding & DW_EH_PE_pcrel)
		wide[0] += table->address + (uint64_t)(fde->start - (uint8_t *)table->data->d_buf);
	return (struct pc_range){ wide[0], wide[0] + wide[1], .kind = PC_SYMBOL_NONE };
}

static bool add_entries(const struct table *table, struct pc_ranges *ranges)
{
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off at = 0;
	     dwarf_next_cfi(table->identity, table->data, true, at, &at, &entry) == 0;)
		if (!dwarf_cfi_cie_p(&entry) && !pc_ranges_add(ranges, range_of(table, &entry.fde)))
			return false;
	return true;
}

bool pc_eh_frame_add_functions(Elf *elf, struct pc_ranges *ranges)
{
	for (struct pc_section section = { 0 }; pc_section_next(elf, &section);) {
		struct table table = { (const unsigned char *)elf_getident(elf, NULL),
			               .address = section.header.sh_addr };

		if (strcmp(section.name, ".eh_frame") == 0)
			return pc_section_read(section.handle, &table.data) &&
			       add_entries(&table, ranges);
	}
	return true;
}
