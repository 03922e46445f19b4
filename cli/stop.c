#include "cli/read_session.h"
#include "cli/verbs.h"

int verb_stop(const struct options *options)
{
	return read_session_and_print(options, PC_THEN_STOP);
}
