/* A scrape in a file or on a stream. */
#pragma once

#include "cli/export/families.h"

int file_print(struct families *families, FILE *stream);

/* A reader sees the old file or the new one, and never a part. */
int file_replace(struct families *families, const char *path);
