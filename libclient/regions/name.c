#include "libclient/regions/name.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#include "libclient/regions/shm_format.h"
#include "libclient/support/reentry.h"
#include "proto/error.h"
#include "proto/text.h"

/* From the auxiliary vector, because to ask the loader would take its lock. */
static bool is_read_only_in_program(uintptr_t address)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	const ElfW(Phdr) *headers = (const ElfW(Phdr) *)getauxval(AT_PHDR);
	size_t count = getauxval(AT_PHNUM);

	/* It says where the program lies, and comes before its segments. */
	if (!count || headers->p_type != PT_PHDR)
		return false;
	address -= (uintptr_t)headers - headers->p_vaddr;
	for (size_t i = 1; i < count; i++)
		if (headers[i].p_type == PT_LOAD &&
		    address - headers[i].p_vaddr < headers[i].p_filesz)
			return !(headers[i].p_flags & PF_W);
	return false;
}

bool pc_name_is_constant(const char *name)
{
	return is_read_only_in_program((uintptr_t)name) || pc_is_interned(name);
}

int pc_name_check(const char *name)
{
	if (!name || !*name)
		return pc_fail(-EINVAL, "a region's name is %s", name ? "empty" : "NULL");
	if (strnlen(name, PC_REGION_NAME_MAX + 1) > PC_REGION_NAME_MAX)
		return pc_fail(-ENAMETOOLONG,
		               "the region name '%s' is too long; the limit is %d bytes",
		               pc_quote(name).text, PC_REGION_NAME_MAX);
	return 0;
}

const char *pc_region_handle(const char *name)
{
	PC_INSIDE;

	if (pc_name_check(name) < 0)
		return name;

	const char *handle = pc_intern(name);
	return handle == pc_no_memory_text ? name : handle;
}
