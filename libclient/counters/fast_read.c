#include "libclient/counters/fast_read.h"

pc_mmap_page pc_no_page;

void pc_fast_read_row(const struct pc_fast_read *fast, enum pc_moment edge,
                      struct pc_counter_reading *row)
{
	const struct pc_term *terms = fast->terms;

	row[0].value = (int64_t)fast->clock.at[edge];
	for (size_t i = 1; terms < fast->end_of_terms; i++) {
		row[i] = fast->baseline[i];
		row[i].value += pc_event_growth(&terms, PC_BASELINE, edge);
	}
}
