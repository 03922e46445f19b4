#include "cli/output/write_errors.h"

#include "proto/error.h"

static bool has_lacked_memory;

void output_lacks_memory(void)
{
	has_lacked_memory = true;
}

int output_finish(FILE *stream)
{
	bool is_incomplete = has_lacked_memory;

	has_lacked_memory = false;
	if (fflush(stream) != 0 || ferror(stream))
		return pc_fail(-EIO, "cannot write the results: %m");
	return is_incomplete ? pc_fail(-ENOMEM, "out of memory, so the output is incomplete") : 0;
}
