/* The only lines that the library prints. */
#pragma once

#include "proto/base.h"

/* One failure tends to bring others, but must not hide a warning of another kind. */
enum pc_topic {
	PC_TOPIC_FAILURE, /* the program got no numbers */
	PC_TOPIC_VALUES,  /* it got some, which are not exact */
	PC_TOPIC_OUTPUT,  /* they could not be written */
	PC_TOPIC_COUNT,
};

/* One line on stderr, at most once in a process for each topic. The PAPI library calls it too. */
__attribute__((visibility("default"))) void pc_warn(enum pc_topic topic, const char *format, ...)
	PC_PRINTF(2);
