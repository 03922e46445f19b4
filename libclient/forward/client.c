#include "libclient/forward/client.h"

#include <dlfcn.h>
#include <stdatomic.h>

#include "libclient/interpose/open_part.h"
#include "proto/error.h"

struct client client;

#define LOOK_UP(function) ((__typeof__(function) *)dlvsym(library, #function, PRIVATE_VERSION))
#define PRIVATE_VERSION "PCCLIENT_PRIVATE_" PC_VERSION

static bool look_up(void *library)
{
	client = (struct client){
		.open = LOOK_UP(pc_forward_open),
		.release = LOOK_UP(pc_forward_release),
		.is_granted = LOOK_UP(pc_forward_is_granted),
		.warn = LOOK_UP(pc_warn),
		.last_error = (__typeof__(pc_last_error) *)dlsym(library, "pc_last_error"),
	};
	if (!client.open)
		pc_error_set("libpcclient is of another release; start the program again");
	return client.open;
}

/* Threads that race each load it, since the one to wait might hold the loader's lock. */
bool client_load(void)
{
	static atomic_bool is_loaded, has_failed;

	if (is_loaded)
		return true;

	void *library = pc_open_part(PC_LIBRARY_NAME);
	if (library && look_up(library))
		is_loaded = true;
	else if (!atomic_exchange(&has_failed, true))
		dprintf(STDERR_FILENO, "libpcclient: perf_event_open is not forwarded: %s\n",
		        pc_error_message());
	return is_loaded;
}
