/* An event's name as Prometheus rules and top's columns know it: in lower case, with no mode. */
#pragma once

#include "proto/bounds.h"

struct event_key {
	char text[PC_EVENT_NAME_MAX + 1];
};

struct event_key event_key(const char *spelling);
