/* Where the program and its libraries lie, and how much memory it has. */
#include <link.h>
#include <string.h>

#include "libclient/papi/errors.h"
#include "libclient/papi/lock.h"

static PAPI_exe_info_t program;
static PAPI_shlib_info_t libraries;

static void describe_object(const struct dl_phdr_info *object, PAPI_address_map_t *map)
{
	memset(map, 0, sizeof(*map));
	snprintf(map->name, sizeof(map->name), "%s",
	         *object->dlpi_name ? object->dlpi_name : program_invocation_short_name);

	for (const ElfW(Phdr) *part = object->dlpi_phdr;
	     part < object->dlpi_phdr + object->dlpi_phnum; part++) {
		char *start = (char *)(object->dlpi_addr + part->p_vaddr);

		if (part->p_type == PT_LOAD && (part->p_flags & PF_X)) {
			map->text_start = start;
			map->text_end = start + part->p_memsz;
		} else if (part->p_type == PT_LOAD && (part->p_flags & PF_W)) {
			map->data_start = start;
			map->data_end = map->bss_start = start + part->p_filesz;
			map->bss_end = start + part->p_memsz;
		}
	}
}

/* The program comes first. */
static int describe_program(struct dl_phdr_info *object, size_t size, void *data)
{
	(void)size, (void)data;
	describe_object(object, &program.address_info);
	return true;
}

const PAPI_exe_info_t *PAPI_get_executable_info(void)
{
	PAPI_LOCKED;

	if (!*program.fullname &&
	    readlink("/proc/self/exe", program.fullname, sizeof(program.fullname) - 1) >= 0)
		dl_iterate_phdr(describe_program, NULL);
	return &program;
}

static int add_library(struct dl_phdr_info *object, size_t size, void *data)
{
	(void)size, (void)data;
	if (*object->dlpi_name != '/')
		return false;

	PAPI_address_map_t *grown =
		reallocarray(libraries.map, libraries.count + 1U, sizeof(*grown));
	if (grown) {
		libraries.map = grown;
		describe_object(object, &grown[libraries.count++]);
	}
	return !grown;
}

const PAPI_shlib_info_t *PAPI_get_shared_lib_info(void)
{
	PAPI_LOCKED;

	libraries.count = 0;
	dl_iterate_phdr(add_library, NULL);
	return &libraries;
}

int PAPI_get_dmem_info(PAPI_dmem_info_t *info)
{
	PC_AUTO(fclose) FILE *status = fopen("/proc/self/status", "re");
	char line[256], key[32];
	long long kib;

	if (!info || !status)
		return papi_fail(info ? PAPI_ESYS : PAPI_EINVAL);

	const struct {
		const char *key;
		long long *field;
	} fields[] = {
		{ "VmPeak", &info->peak },    { "VmSize", &info->size },
		{ "VmRSS", &info->resident }, { "VmHWM", &info->high_water_mark },
		{ "RssFile", &info->shared }, { "RssShmem", &info->shared },
		{ "VmExe", &info->text },     { "VmLib", &info->library },
		{ "VmData", &info->heap },    { "VmLck", &info->locked },
		{ "VmStk", &info->stack },    { "VmPTE", &info->pte },
	};
	*info = (PAPI_dmem_info_t){ .pagesize = getpagesize() };
	while (fgets(line, sizeof(line), status))
		for (size_t i = 0; i < PC_LENGTH(fields); i++)
			if (sscanf(line, "%31[^:]: %lld", key, &kib) == 2 &&
			    strcmp(key, fields[i].key) == 0)
				*fields[i].field += kib;
	return PAPI_OK;
}
