/*
 * PAPI and LIKWID read perf_event_paranoid, and give up at 3 without a try. So a program is shown
 * the level that its user's grant amounts to.
 */
#pragma once

/* Call with what an open of the path gave. It may put another file behind that descriptor. */
void paranoid_show_level(const char *path, int fd);
