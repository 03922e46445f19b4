#include "libclient/interpose/namer/function_name.h"

#include "libclient/profile/writer/readable_name.h"
#include "libclient/support/cxx_name.h"

void pc_function_name(const char *symbol, bool is_fortran, char *out, size_t size)
{
	PC_AUTO(free) char *name = pc_enclosing_name(symbol, is_fortran);

	if (!name)
		return;
	pc_shorten_cxx_name(name);
	snprintf(out, size, "%s", name);
}
