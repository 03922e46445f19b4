/*
 * The BPF program, which is built into the daemon. It is loaded while the daemon is still root. The
 * server then keeps only descriptors, whose use takes no capability.
 *
 * A restart must not stop sessions from counting, so those descriptors go into the fd store with
 * theirs. The next daemon then takes over the program as it runs, and loads none.
 */
#pragma once

#include "daemon/bpf/maps.h"
#include "daemon/state.h"

enum program_part {
	PART_EVENTS, /* maps */
	PART_CPUS,
	PART_ROWS,
	PART_BIRTHS,
	PART_SWITCH, /* programs */
	PART_MOVE,
	PART_FLUSH,
	PART_MKDIR_LINK, /* links */
	PART_SWITCH_LINK,
	PART_MOVE_LINK,
	PART_IPI_LINK,                          /* and two more, of which a kernel needs only one */
	PART_SWITCHED_LINK = PART_IPI_LINK + 3, /* which it may lack */
	PARTS,
};

struct program {
	int fds[PARTS];
	uint64_t id; /* tells it from any other since boot; 0 while there is none */
	int n_cpus;  /* that the machine could ever have */
	struct cpu_state *cpus;
	bool is_handed_on; /* to the next daemon: what is released from now on stays as it is */
};

extern struct program program;

/* Call the first as root, and the second as the server. If either fails, there is no program. */
void program_load(const char *cgroup_root, const struct inherited_fds *inherited);
void program_check(void);

/* Ends its use, and says why: the reason is copied. */
void program_forgo(const char *reason);

/* Why there is none, or NULL. */
const char *program_problem(void);

/* The name of one of its descriptors in the fd store. */
uint64_t program_part_name(enum program_part part);

/* Only between these does it run at context switches and moves, and so cost anything. */
int program_attach(void);
void program_detach(void);

/* Charges what a CPU has counted so far to the cgroup that is running there. */
void program_flush(int cpu);
