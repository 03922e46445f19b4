/*
 * The module is at PC_WRITER_MODULE, from the library's own folder. Its name holds a hash of its
 * interface. So after an upgrade, a running program finds a module that fits it, or none.
 */
#include <dlfcn.h>
#include <string.h>

#include "libclient/profile/initial_maps.h"
#include "libclient/profile/load_writer.h"
#include "libclient/support/trusted_path.h"
#include "proto/error.h"
#include "proto/text.h"

struct library_file {
	char *path;
	bool is_loaded_one; /* the file at that path is known to be the one that we run from */
};

/*
 * The kernel's path for a mapping is absolute and follows a move. The loader's may be relative to a
 * folder that the program has left, so it serves only where /proc is missing.
 */
static int find_library(struct library_file *ret)
{
	PC_AUTO(pc_initial_maps_clear) struct pc_initial_maps maps = { 0 };
	Dl_info loaded;

	int r = pc_initial_maps_read(&maps, getpid());
	if (r < 0)
		return r;

	const struct pc_mapping *code = pc_initial_maps_find(&maps, (uintptr_t)find_library);
	if (code && *code->path == '/') {
		ret->path = strdup(code->path);
		ret->is_loaded_one = !strstr(basename(code->path), " (deleted)");
		return ret->path ? 0 : pc_fail_no_memory();
	}
	if (dladdr((void *)find_library, &loaded) && *loaded.dli_fname == '/')
		ret->path = realpath(loaded.dli_fname, NULL);
	return ret->path ? 0
	                 : pc_fail(-ELIBACC, "libpcclient cannot find its own folder, which it "
	                                     "needs for a profile; mount /proc");
}

static int fail_unusable(int error, const char *module, const struct library_file *library)
{
	const char *remedy = "install all of libpcclient's files";

	if (error == -ENOMEM)
		return pc_fail_no_memory();
	if (error == -EPERM)
		return -ELIBACC;
	if (error == -EACCES)
		remedy = "let this user read it, or start the profile before changing user";
	else if (!library->is_loaded_one)
		remedy = "if libpcclient was upgraded meanwhile, restart the program";
	return pc_fail(-ELIBACC, "a profile needs %s: %s; %s", pc_quote(module).text,
	               strerror(-error), remedy);
}

static int open_module(const struct library_file *library, pc_file_writer **ret)
{
	int folder_length = (int)(basename(library->path) - library->path);
	char *path;

	if (asprintf(&path, "%.*s" PC_WRITER_MODULE, folder_length, library->path) < 0)
		return pc_fail_no_memory();
	PC_AUTO(free) char *module = path;

	/* Once the library's file has gone, anyone may have put another in its place. */
	int r = pc_check_trusted_path(module, library->is_loaded_one ? library->path : NULL);
	if (r == 0 && eaccess(module, R_OK) < 0)
		r = pc_errno();
	if (r < 0)
		return fail_unusable(r, module, library);

	/* Never closed, since a profile may be written while the program exits. */
	void *handle = dlopen(module, RTLD_NOW | RTLD_LOCAL);
	pc_file_writer *const *entry = handle ? dlsym(handle, "pc_module_writer") : NULL;
	if (!entry)
		return pc_fail(-ELIBACC,
		               "cannot load the profile writer: %s; install libpcclient with the "
		               "libraries that it needs, libdw and zlib",
		               dlerror());
	*ret = *entry;
	return 0;
}

/* No lock, which a forked child could find held. Threads that race all get the same module. */
int pc_load_writer(pc_file_writer **ret)
{
	static pc_file_writer *_Atomic loaded;
	pc_file_writer *writer = loaded;

	if (!writer) {
		struct library_file library = { 0 };

		int r = find_library(&library);
		if (r == 0)
			r = open_module(&library, &writer);
		free(library.path);
		if (r != 0)
			return r;
		loaded = writer;
	}
	*ret = writer;
	return 0;
}
