/* PC_EVENTS=none is for regions, which then keep only calls and wall time. Others ignore it. */
#pragma once

#include <strings.h>

#include "proto/base.h"

static inline bool pc_events_are_none(void)
{
	const char *events = secure_getenv("PC_EVENTS");
	char word[8];

	return events && sscanf(events, "%7s %c", word, &(char){ 0 }) == 1 &&
	       strcasecmp(word, "none") == 0;
}
