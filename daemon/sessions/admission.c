#include "daemon/sessions/admission.h"

#include "daemon/fiber.h"
#include "daemon/sessions/config.h"
#include "proto/error.h"

int admission_begin(uint64_t generation)
{
	if (generation != config_generation)
		return pc_fail(-EAGAIN, "the configuration was reloaded meanwhile; try again");
	fiber_stop_yielding();
	return 0;
}
