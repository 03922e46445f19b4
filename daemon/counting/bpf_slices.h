/*
 * Gives the estimators of BPF counters their slices, from which margins come, and tells them of
 * pauses.
 *
 * Reading every cgroup at every turn of every CPU would cost too much. So while a source's groups
 * take turns, its cgroups are read in rounds, and all the turns since the last round make one
 * slice. The more cgroups there are, the longer a round waits, and the later a margin appears.
 */
#pragma once

int bpf_slices_open(void);
void bpf_slices_close(void);
