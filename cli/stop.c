#include "cli/read_session.h"
#include "cli/verbs.h"

int verb_stop(const struct options *options)
{
	return results_print_once(options, PCD__READ_REQUEST__THEN__STOP);
}
