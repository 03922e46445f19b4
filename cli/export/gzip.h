/* Compressing a reply, for clients that accept that. */
#pragma once

#include "cli/export/families.h"

/* header is the value of Accept-Encoding, or NULL. */
bool gzip_is_accepted(const char *header);

/* As families_write(). */
int gzip_write(struct families *families, text_sink *sink, void *data);
