#include "libclient/interpose/loaded_object.h"

#include <link.h>
#include <string.h>
#include <sys/param.h>

struct pc_object *_Atomic pc_objects;

/* For the object that holds an address. */
struct search {
	uintptr_t address;

	uintptr_t start, end, bias;
	const char *path;
};

static int visit(struct dl_phdr_info *object, size_t size, void *data)
{
	struct search *search = data;
	uintptr_t start = UINTPTR_MAX, end = 0;

	(void)size;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD) {
			start = MIN(start, object->dlpi_addr + segment->p_vaddr);
			end = MAX(end, object->dlpi_addr + segment->p_vaddr + segment->p_memsz);
		}
	}
	if (search->address < start || search->address >= end)
		return 0;
	search->start = start;
	search->end = end;
	search->bias = object->dlpi_addr;
	search->path = object->dlpi_name;
	return 1;
}

/* Unlike dladdr(), this does not wait while another thread runs a library's constructor. */
static bool find(struct search *search)
{
	return dl_iterate_phdr(visit, search);
}

struct pc_object *pc_object_add(uintptr_t address)
{
	struct search search = { address, .start = address, .end = address + 1, .path = "" };
	size_t size = sizeof(struct pc_object) + pc_n_slots * sizeof(pc_function *);
	int saved_errno = errno;

	find(&search);
	struct pc_object *object = calloc(1, size + strlen(search.path) + 1);
	errno = saved_errno;
	if (!object)
		return NULL;

	object->start = search.start;
	object->size = search.end - search.start;
	object->bias = search.bias;
	object->path = memcpy((char *)object + size, search.path, strlen(search.path) + 1);
	object->older = pc_objects;
	while (!atomic_compare_exchange_weak(&pc_objects, &object->older, object))
		continue;
	return object;
}

void pc_objects_check(void)
{
	for (struct pc_object *object = pc_objects; object; object = object->older) {
		struct search search = { .address = object->start };

		if (*object->path && (!find(&search) || strcmp(search.path, object->path) != 0))
			object->is_unloaded = true;
	}
}
