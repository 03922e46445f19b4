#include "cli/own_programs.h"

#include <limits.h>
#include <string.h>
#include <sys/auxv.h>

#include "libclient/support/trusted_path.h"
#include "proto/error.h"
#include "proto/text.h"

static const char *pcctl;

void own_programs_set_pcctl(const char *path)
{
	pcctl = path;
}

const char *own_programs_pcctl(void)
{
	static char found[PATH_MAX];

	/* The name given to exec() serves where /proc is missing. */
	if (!pcctl && (realpath("/proc/self/exe", found) ||
	               realpath((const char *)getauxval(AT_EXECFN), found)))
		pcctl = found;
	return pcctl;
}

/* The length of the folder's path, with no slash at its end. */
static size_t parent_length(const char *path, size_t length)
{
	const char *slash = memrchr(path, '/', length);

	return slash ? (size_t)(slash - path) : 0;
}

int own_programs_find(const char *name, const char *remedy, char **ret)
{
	const char *self = own_programs_pcctl();
	char *path;

	if (!self)
		return pc_fail(pc_errno(), "cannot find where pcctl is installed: %m");
	size_t length = parent_length(self, strlen(self));
	for (; strncmp(name, "../", strlen("../")) == 0; name += strlen("../"))
		length = parent_length(self, length);
	if (asprintf(&path, "%.*s/%s", (int)length, self, name) < 0)
		return pc_fail_no_memory();
	PC_AUTO(free) char *program = path;

	int r = pc_check_trusted_path(program, self);
	if (r == -ENOMEM)
		return pc_fail_no_memory();
	if (r == -EPERM)
		return r;
	if (r == 0 && access(program, X_OK) < 0)
		r = pc_errno();
	if (r < 0)
		return pc_fail(r, "cannot run %s: %s; %s", pc_quote(program).text, strerror(-r),
		               remedy);
	*ret = PC_MOVE(program);
	return 0;
}
