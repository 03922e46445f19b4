/* Whether all that pcctl printed was printed whole. */
#pragma once

#include "proto/base.h"

/* A writer that runs out of memory calls this and goes on, much as a stream keeps its errors. */
void output_lacks_memory(void);

/* Flushes the stream, and fails if anything so far could not be written. */
int output_finish(FILE *stream);
