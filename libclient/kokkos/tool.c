/*
 * A Kokkos tool: Kokkos loads it, and calls these functions around each kernel. It gives no call
 * site, so that is the first frame on the stack whose code is not from Kokkos.
 */
#include <string.h>
#include <unwind.h>

#include "libclient/interpose/call_site.h"
#include "libclient/interpose/site_name.h"

enum {
	FRAMES_MAX = 32,
	LABEL_MAX = 128, /* in bytes, to leave room for the call site */
};

const unsigned pc_n_slots = 0;

/* From the C++ library, which a Kokkos program has loaded. */
__attribute__((weak)) char *__cxa_demangle(const char *name, char *buffer, size_t *size,
                                           int *status);

/* A region that has begun. The name is a copy, since an end does not come with it. */
struct open_region {
	struct open_region *outer;
	char name[PC_SITE_NAME_SIZE];
};

static _Thread_local struct open_region *kernels, *pushed;

struct search {
	unsigned n_frames;
	const char *site; /* "FUNCTION (FILE:LINE)" */
};

/* Now, while this thread has the loader's lock, so that no later one waits for it. */
static __attribute__((constructor)) void load_parts(void)
{
	pc_load_parts();
}

/* Kokkos's own library may be stripped of the names that would tell. */
static bool is_in_library(uintptr_t address)
{
	const struct pc_object *object = pc_object_at(address);

	return !object || pc_object_holds(object, (uintptr_t)is_in_library) ||
	       strstr(basename(object->path), "kokkoscore");
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *data)
{
	struct search *search = data;
	uintptr_t address = _Unwind_GetIP(frame);
	const struct pc_site *site = pc_site_find(address, 0);

	if (!site && address)
		site = is_in_library(address)
		               ? pc_site_add_named(address, 0, "")
		               : pc_site_add(address, 0, NULL,
		                             (struct pc_place){ address, PC_CALL_OUTSIDE_KOKKOS });
	if (site && *site->name)
		search->site = site->name;
	return search->site || ++search->n_frames == FRAMES_MAX ? _URC_END_OF_STACK
	                                                        : _URC_NO_REASON;
}

/* A kernel with no label goes by the mangled type of its lambda or functor. */
static void append_label(char *name, const char *label)
{
	const char *type = label + (*label == '*');
	PC_AUTO(free)
	char *readable = (*type == 'Z' || *type == 'N') && __cxa_demangle
	                         ? __cxa_demangle(type, NULL, NULL, NULL)
	                         : NULL;

	pc_name_append(name, readable ? readable : label,
	               PC_SITE_NAME_SIZE - 1 - strlen(name) - LABEL_MAX);
}

/* NULL without memory. */
static struct open_region *open_region(struct open_region **stack)
{
	struct open_region *region = malloc(sizeof(*region));

	if (region) {
		region->outer = *stack;
		*region->name = '\0';
		*stack = region;
	}
	return region;
}

static void close_region(struct open_region **stack)
{
	PC_AUTO(free) struct open_region *region = *stack;

	if (region) {
		pc_regions.end(region->name);
		*stack = region->outer;
	}
}

static void begin_kernel(const char *kind, const char *label, uint64_t *ret_id)
{
	int saved_errno = errno;
	struct open_region *kernel = open_region(&kernels);
	struct search search = { 0 };

	*ret_id = (uintptr_t)kernel;
	if (kernel) {
		_Unwind_Backtrace(visit_frame, &search);
		pc_name_append(kernel->name, kind, 0);
		append_label(kernel->name, label);
		if (search.site) {
			pc_name_append(kernel->name, " in ", 0);
			pc_name_append(kernel->name, search.site, 0);
		}
		pc_regions.begin(kernel->name);
	}
	errno = saved_errno;
}

#define KERNEL_HOOKS(kind)                                                                       \
	PC_EXPORT void kokkosp_begin_parallel_##kind(const char *, uint32_t, uint64_t *);        \
	void kokkosp_begin_parallel_##kind(const char *label, uint32_t device, uint64_t *ret_id) \
	{                                                                                        \
		(void)device;                                                                    \
		begin_kernel("kokkos " #kind " ", label, ret_id);                                \
	}                                                                                        \
	PC_EXPORT void kokkosp_end_parallel_##kind(uint64_t);                                    \
	void kokkosp_end_parallel_##kind(uint64_t id)                                            \
	{                                                                                        \
		if (id)                                                                          \
			close_region(&kernels);                                                  \
	}
KERNEL_HOOKS(for)
KERNEL_HOOKS(reduce)
KERNEL_HOOKS(scan)

PC_EXPORT void kokkosp_push_profile_region(const char *label);
void kokkosp_push_profile_region(const char *label)
{
	int saved_errno = errno;
	struct open_region *region = open_region(&pushed);

	if (region) {
		pc_name_append(region->name, *label ? label : "kokkos region", 0);
		pc_regions.begin(region->name);
	}
	errno = saved_errno;
}

PC_EXPORT void kokkosp_pop_profile_region(void);
void kokkosp_pop_profile_region(void)
{
	close_region(&pushed);
}
