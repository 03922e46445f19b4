#include "libclient/interpose/open_part.h"

#include <dlfcn.h>
#include <libgen.h>
#include <string.h>

#include "libclient/support/trusted_path.h"
#include "proto/error.h"
#include "proto/text.h"

void *pc_open_part(const char *name)
{
	Dl_info adapter;
	char *path;

	PC_AUTO(free)
	char *self =
		dladdr((void *)pc_open_part, &adapter) ? realpath(adapter.dli_fname, NULL) : NULL;
	PC_AUTO(free) char *copy = self ? strdup(self) : NULL;
	if (!copy || asprintf(&path, "%s/%s", dirname(dirname(copy)), name) < 0) {
		pc_error_set("cannot find the folder of pcctl's preloaded library: %m");
		return NULL;
	}
	PC_AUTO(free) char *part = path;

	int r = pc_check_trusted_path(part, self);
	if (r < 0 && r != -EPERM)
		pc_error_set("cannot load %s: %s; install all of libpcclient's files",
		             pc_quote(part).text, strerror(-r));
	if (r < 0)
		return NULL;

	void *handle = dlopen(part, RTLD_NOW | RTLD_LOCAL);
	if (!handle)
		pc_error_set("%s", dlerror());
	return handle;
}
