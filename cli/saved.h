/* Result documents that were saved to files. */
#pragma once

#include <jansson.h>

/* Appends the file's document, or that of each .json file in the folder. A damaged one fails. */
int saved_load(const char *path, json_t *documents, json_t *paths);
