/*
 * Which mapped page tells the holder of a group of software events that no count has moved, so that
 * it needs no read().
 *
 * The kernel updates every event's page as the thread is switched in, which covers switches and
 * migrations. Between switches, clocks keep pace with wall time. That leaves page faults, so an
 * event that counts those is opened to sample too, and writes an empty record into its ring.
 */
#pragma once

#include "daemon/opener/request.h"

/* Numbered as Descriptor.Shows in pcd.proto. */
enum page_shows {
	PAGE_SHOWS_NOTHING,
	PAGE_SHOWS_SWITCHES,
	PAGE_SHOWS_FAULTS, /* and switches */
};

struct software_page {
	size_t member; /* whose page it is */
	enum page_shows shows;
};

/* It shows nothing if no one page covers the whole group. */
struct software_page software_page_of(const struct encoding *group, size_t count);
