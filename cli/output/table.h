/*
 * Aligned columns. Every cell is made safe for a terminal. If memory runs out, the table may be
 * NULL or lack parts, and output_finish() fails.
 */
#pragma once

#include "proto/base.h"

typedef struct table table_t;

void table_free(table_t *table);
PC_DEFINE_AUTO(table_t *, table_free)
#define AUTO_TABLE PC_AUTO(table_free) table_t

/* Titles are separated by commas. One that starts with > is aligned right. NULL is none yet. */
table_t *table_new(const char *titles);
void table_add_column(table_t *table, const char *title, bool right);

/* One cell for each column, up to a NULL. */
void table_add(table_t *table, const char *const *cells);
#define TABLE_ADD(table, ...) table_add(table, (const char *const[]){ __VA_ARGS__, NULL })

bool table_has_rows(const table_t *table);

/* Leaves out columns that are empty in every row. */
void table_print(table_t *table, FILE *stream);
