/*
 * Timing a parallel region costs about 130 ns, which is too much for a program that starts one
 * every few microseconds. Unless the user asked for the adapter, it then stops timing, for good.
 */
#pragma once

/* Call as a thread that is in no parallel region starts one. */
void pc_omp_note_fork(void);
