/* What "pcctl run" tells its preloaded library. */
#pragma once

/* If it is set, each call that fails gets a line on stderr. */
#define PC_FORWARD_VERBOSE_VARIABLE "PC_FORWARD_VERBOSE"
