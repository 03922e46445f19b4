#include "cli/preload.h"

#include <libgen.h>
#include <string.h>

#include "cli/own_programs.h"
#include "libclient/support/trusted_path.h"
#include "proto/error.h"
#include "proto/text.h"

static int find_in(const char *folder_from_bin, const char *name, const char *needed_by, char **ret)
{
	const char *pcctl = own_programs_pcctl();
	char *path;

	if (!pcctl)
		return pc_fail(-ENOENT, "cannot find where pcctl is installed; mount /proc");
	if (asprintf(&path, "%.*s%s/pcclient/%s.so", (int)(strrchr(pcctl, '/') + 1 - pcctl), pcctl,
	             folder_from_bin, name) < 0)
		return pc_fail_no_memory();
	PC_AUTO(free) char *relative = path;
	PC_AUTO(free) char *adapter = realpath(relative, NULL);

	int r = !adapter || access(adapter, R_OK) < 0 ? pc_errno()
	                                              : pc_check_trusted_path(adapter, pcctl);
	if (r == -ENOMEM)
		return pc_fail_no_memory();
	if (r == -EPERM)
		return r;
	if (r < 0 || !adapter)
		return pc_fail(r, "%s needs %s: %s; install libpcclient beside pcctl", needed_by,
		               pc_quote(relative).text, strerror(-r));
	if (strchr(adapter, ':'))
		return pc_fail(
			-EINVAL,
			"the loader cannot take %s, which has a colon; install pcd elsewhere",
			pc_quote(adapter).text);
	*ret = PC_MOVE(adapter);
	return 0;
}

/* A build tree has its libraries in ../lib, wherever they are to be installed. */
int preload_find(const char *name, const char *needed_by, char **ret)
{
	int r = find_in("../lib", name, needed_by, ret);

	return r == -ENOENT ? find_in(PC_LIB_FROM_BIN, name, needed_by, ret) : r;
}

/* Of a variable that is a list between colons. If one pcctl runs another, a repeat is harmless. */
static int put_first(const char *variable, const char *item)
{
	const char *old = getenv(variable);
	char *text;

	if (asprintf(&text, "%s%s%s", item, old && *old ? ":" : "", old ? old : "") < 0)
		return pc_fail_no_memory();
	PC_AUTO(free) char *list = text;
	return setenv(variable, list, true) < 0 ? pc_fail_no_memory() : 0;
}

/*
 * Before the user's own libraries, which then get each call from the adapter. AddressSanitizer
 * wants to be first only because of malloc() and the like, which no adapter defines.
 */
int preload_adapter(char *adapter)
{
	int r = put_first("ASAN_OPTIONS", PRELOAD_ASAN_OPTION);

	if (r != 0 || !strchr(adapter, ' '))
		return r != 0 ? r : put_first("LD_PRELOAD", adapter);

	/* A space would split LD_PRELOAD. */
	r = put_first("LD_PRELOAD", basename(adapter));
	return r != 0 ? r : put_first("LD_LIBRARY_PATH", dirname(adapter));
}
