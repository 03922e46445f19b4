/* RFC 4180 rows, drawn from JSON objects. columns is a list of keys, separated by commas. */
#pragma once

#include <jansson.h>

void csv_header(FILE *stream, const char *columns);
void csv_row(FILE *stream, const char *columns, const json_t *row);

/* A header, and a row for each object of the array. */
void csv_table(FILE *stream, const char *columns, const json_t *rows);
