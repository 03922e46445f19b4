#include "libclient/interpose/namer/function_name.h"

#include <string.h>

#include "libclient/profile/writer/symbols.h"
#include "libclient/support/cxx_name.h"

/* gfortran makes "__module_MOD_name" or "name_". */
static void write_fortran(const char *name, char *out, size_t size)
{
	const char *separator = strstr(name, "_MOD_");
	int length = (int)strlen(name);

	if (separator && strncmp(name, "__", 2) == 0 && separator > name + 2) {
		snprintf(out, size, "%.*s::%s", (int)(separator - name - 2), name + 2,
		         separator + strlen("_MOD_"));
		return;
	}
	if (strcmp(name, "MAIN__") == 0)
		length = (int)strlen("MAIN");
	else if (length > 1 && name[length - 1] == '_')
		length--;
	snprintf(out, size, "%.*s", length, name);
}

void pc_function_name(const char *symbol, bool is_fortran, char *out, size_t size)
{
	/* A dot begins a suffix such as "._omp_fn.0", unless it comes first, as clang has it. */
	PC_AUTO(free) char *bare = strndup(symbol, *symbol ? 1 + strcspn(symbol + 1, ".@") : 0);
	PC_AUTO(free) char *name = bare ? pc_demangle(bare) : NULL;

	if (!name)
		return;
	if (is_fortran || strstr(name, "_MOD_")) {
		write_fortran(name, out, size);
		return;
	}
	pc_shorten_cxx_name(name);
	snprintf(out, size, "%s", name);
}
