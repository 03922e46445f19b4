/* Software-defined events that keep a multiset. sde_lib.h says how they are read. */
#define HASH_NONFATAL_OOM 1
#include <uthash.h>
#include <utlist.h>

#include "libclient/papi/lock.h"
#include "libclient/papi/sde.h"

/* Its key is its type, and the start of the bytes that follow that. */
struct element {
	UT_hash_handle hh;
	size_t size;
	uint32_t count, type;
	char bytes[];
};

/* It lasts for ever, as the library may still have its handle. */
static struct counting_set {
	bool has_ended;
	struct element *elements;
	struct counting_set *next;
} * sets;

static void free_list(cset_list_object_t *list)
{
	for (cset_list_object_t *next; list; list = next) {
		next = list->next;
		free(list->ptr);
		free(list);
	}
}

static long long read_elements(void *data)
{
	PAPI_LOCKED;
	const struct counting_set *set = data;
	cset_list_object_t *list = NULL, **end = &list;

	for (const struct element *element = set->elements; element; element = element->hh.next) {
		cset_list_object_t *node = *end = malloc(sizeof(*node));

		if (node)
			*node = (cset_list_object_t){ element->count, element->type, element->size,
				                      malloc(element->size), NULL };
		if (!node || !node->ptr) {
			free_list(list);
			return 0;
		}
		memcpy(node->ptr, element->bytes, element->size);
		end = &node->next;
	}
	return (intptr_t)list;
}

static void release_set(void *data)
{
	struct counting_set *set = data;
	struct element *element = set->elements;

	HASH_CLEAR(hh, set->elements);
	for (struct element *next; element; element = next) {
		next = element->hh.next;
		free(element);
	}
	set->has_ended = true;
}

int papi_sde_create_counting_set(papi_handle_t library, const char *name, void **set)
{
	PAPI_LOCKED;
	struct counting_set *made = calloc(1, sizeof(*made));

	if (!made)
		return SDE_ENOMEM;
	int r = sde_register(library, name,
	                     &(struct sde){ .mode = PAPI_SDE_INSTANT,
	                                    .callback = read_elements,
	                                    .data = made,
	                                    .release = release_set });
	if (r != SDE_OK) {
		free(made);
		return r;
	}
	LL_PREPEND(sets, made);
	if (set)
		*set = made;
	return SDE_OK;
}

static struct element *element_new(const void *bytes, size_t size, uint32_t type)
{
	struct element *element = malloc(sizeof(*element) + size);

	if (element) {
		*element = (struct element){ .size = size, .count = 1, .type = type };
		memcpy(element->bytes, bytes, size);
	}
	return element;
}

static struct element *find(struct counting_set *set, const struct element *like, size_t key_size)
{
	struct element *found;

	HASH_FIND(hh, set->elements, &like->type, sizeof(like->type) + key_size, found);
	return found;
}

int papi_sde_counting_set_insert(void *set, size_t size, size_t key_size, const void *element,
                                 uint32_t type)
{
	PAPI_LOCKED;
	struct counting_set *into = set;

	if (!into || into->has_ended || !element || !size || size > INT32_MAX || key_size > size)
		return SDE_EINVAL;
	struct element *added = element_new(element, size, type);
	if (!added)
		return SDE_ENOMEM;

	struct element *found = find(into, added, key_size);
	if (found)
		found->count++;
	else
		HASH_ADD_KEYPTR(hh, into->elements, &added->type, sizeof(type) + key_size, added);
	/* One that is in no table was there already, or uthash ran out of memory. */
	if (added->hh.tbl)
		return SDE_OK;
	free(added);
	return found ? SDE_OK : SDE_ENOMEM;
}

int papi_sde_counting_set_remove(void *set, size_t key_size, const void *element, uint32_t type)
{
	PAPI_LOCKED;
	struct counting_set *from = set;

	if (!from || from->has_ended || !element || key_size > INT32_MAX)
		return SDE_EINVAL;
	PC_AUTO(free) struct element *like = element_new(element, key_size, type);
	if (!like)
		return SDE_ENOMEM;

	struct element *found = find(from, like, key_size);
	if (found && !--found->count) {
		HASH_DEL(from->elements, found);
		free(found);
	}
	return SDE_OK;
}
