/* A command as one text, which a shell splits into the same words again. */
#pragma once

#include "libclient/results/result.h"

/* The caller frees it. NULL without memory. */
char *shell_words_join(struct pc_texts words);
