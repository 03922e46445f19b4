#include "libclient/interpose/late_load.h"

#include <dlfcn.h>

#include "libclient/interpose/default_adapter.h"
#include "libclient/interpose/dynamic_section.h"
#include "libclient/interpose/open_part.h"
#include "proto/error.h"

#define PAPI_LIBRARY "libpcclient-papi.so.1"

static int do_nothing(const char *name)
{
	(void)name;
	return 0;
}

struct pc_region_calls pc_regions = { do_nothing, do_nothing };
struct pc_region_calls pc_polls = { do_nothing, do_nothing };
pc_namer *_Atomic pc_loaded_namer;

typedef const char *handle_maker(const char *name);
static handle_maker *_Atomic make_handle;

const char *pc_handle_for(const char *name)
{
	handle_maker *make = make_handle;

	return make && *name ? make(name) : name;
}

/* Workers read these words all the time, so they are written only once. */
void pc_stop_regions(void)
{
	if (pc_regions.end == do_nothing)
		return;
	pc_regions.begin = do_nothing;
	pc_regions.end = do_nothing;
}

/* Not through stderr, whose lock the program may hold. */
static void warn_once(atomic_bool *has_failed, const char *consequence)
{
	if (!atomic_exchange(has_failed, true))
		dprintf(STDERR_FILENO, "libpcclient: %s: %s\n", consequence, pc_error_message());
}

static bool look_up(void *library, const char *begin, const char *end,
                    struct pc_region_calls *calls)
{
	void *first = dlsym(library, begin), *last = dlsym(library, end);

	if (first && last) {
		calls->end = (int (*)(const char *))last;
		calls->begin = (int (*)(const char *))first;
	}
	return first && last;
}

static void load_regions(void)
{
	static atomic_bool has_failed;

	/* With the program's own copy of the library, its regions and ours nest. */
	void *library = dlopen(PC_LIBRARY_NAME, RTLD_NOW | RTLD_NOLOAD);
	if (!library && !(library = pc_open_part(PC_LIBRARY_NAME))) {
		warn_once(&has_failed, "regions are not counted");
		return;
	}
	/* The program's own library may be an earlier one. */
	make_handle = (handle_maker *)dlsym(library, "pc_region_handle");
	if (!look_up(library, "pc_poll_begin", "pc_poll_end", &pc_polls))
		look_up(library, "pc_region_begin", "pc_region_end", &pc_polls);
	look_up(library, "pc_region_begin", "pc_region_end", &pc_regions);
}

static void load_namer(void)
{
	static atomic_bool has_failed;
	void *module = pc_open_part(PC_NAMER_MODULE);
	pc_namer *const *entry = module ? dlsym(module, "pc_module_namer") : NULL;

	if (entry)
		pc_loaded_namer = *entry;
	else
		warn_once(&has_failed, "regions are named by address");
}

static void find_papi(const struct link_map *first, void *is_loaded)
{
	*(bool *)is_loaded = pc_link_map_named(first, PAPI_LIBRARY);
}

/* A process has one table of regions, with one list of events, and PAPI writes out all of it. */
static bool leaves_regions_to_papi(void)
{
	bool has_papi = false;

	if (getenv(PC_DEFAULT_ADAPTER_VARIABLE))
		pc_with_link_maps(find_papi, &has_papi);
	return has_papi;
}

/* Threads that race each load the parts, since the one to wait might hold the loader's lock. */
void pc_load_parts(void)
{
	static atomic_bool is_done;

	if (is_done)
		return;
	if (!leaves_regions_to_papi()) {
		load_regions();
		load_namer();
	}
	is_done = true;
}
