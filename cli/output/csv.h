/* RFC 4180 rows. */
#pragma once

#include "cli/output/listing.h"

/* The cells' keys are ignored. One that is absent, or no amount, stays empty. */
void csv_row(FILE *stream, const struct field *cells, size_t n_cells);
