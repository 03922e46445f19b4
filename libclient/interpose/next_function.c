#include "libclient/interpose/next_function.h"

#include <dlfcn.h>

static int next_dlclose(void *handle)
{
	int (*next)(void *) = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose");

	return next(handle);
}

PC_EXPORT int dlclose(void *handle)
{
	int r = next_dlclose(handle), saved_errno = errno;

	pc_objects_check();
	errno = saved_errno;
	return r;
}

/* In the object and the libraries that it needs. What precedes the adapter has had its turn. */
static void *find_local(const char *path, const char *symbol)
{
	void *handle = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;

	if (!handle)
		return NULL;
	void *found = dlsym(handle, symbol);
	next_dlclose(handle);
	return pc_object_position((uintptr_t)found) > pc_object_position((uintptr_t)find_local)
	               ? found
	               : NULL;
}

/* The global scope comes first, but only as it was when the caller was loaded. */
static void *find_in_scopes(const struct pc_object *caller, const char *symbol)
{
	void *global = dlsym(RTLD_NEXT, symbol);
	void *local = caller ? find_local(caller->path, symbol) : NULL;

	if (!global || !local || global == local)
		return global ? global : local;

	int position = pc_object_position((uintptr_t)global);
	return position < pc_object_position(caller->start) ||
	                       position < pc_object_position((uintptr_t)local)
	               ? global
	               : local;
}

/* For a library that relies on what its loader needs, and for a caller that a tail call hides. */
static void *find_anywhere(const char *symbol)
{
	void *found = NULL;

	for (int position = 0; !found; position++) {
		PC_AUTO(free) char *path = pc_object_path(position);

		if (!path)
			break;
		found = find_local(path, symbol);
	}
	return found;
}

pc_function *pc_next_look_up(struct pc_object *caller, unsigned slot, const char *symbol)
{
	pc_function *next = caller ? caller->next[slot] : NULL;
	int saved_errno = errno;

	if (next)
		return next;
	next = (pc_function *)find_in_scopes(caller, symbol);
	if (caller && next)
		caller->next[slot] = next;
	dlerror();
	errno = saved_errno;
	return next;
}

pc_function *pc_next_find_slowly(struct pc_object *caller, unsigned slot, const char *symbol)
{
	pc_function *next = pc_next_look_up(caller, slot, symbol);
	int saved_errno = errno;

	if (!next && !(next = (pc_function *)find_anywhere(symbol))) {
		dprintf(STDERR_FILENO, "%s: symbol lookup error: undefined symbol: %s\n",
		        program_invocation_name, symbol);
		_exit(127);
	}
	if (caller)
		caller->next[slot] = next;
	dlerror();
	errno = saved_errno;
	return next;
}
