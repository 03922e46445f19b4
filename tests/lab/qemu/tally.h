/* What the translated code counts for each CPU. Most of QEMU includes this file. */
#pragma once

#include <stdint.h>

enum lab_mode {
	LAB_KERNEL,
	LAB_USER,
	LAB_MODES,
};

/* In the order of AMD's unit mask. */
enum lab_operation {
	LAB_ADD,
	LAB_MULTIPLY,
	LAB_DIVIDE,
	LAB_FUSED,
	LAB_OPERATIONS,
};

/* In the order of Intel's unit mask: scalar, 128 and 256 bits, each double and then single. */
#define LAB_FORMATS 6

enum lab_class {
	LAB_INSTRUCTIONS,
	LAB_BRANCHES,
	LAB_FP, /* plus LAB_FORMATS * operation + format */
	LAB_CLASSES = LAB_FP + LAB_FORMATS * LAB_OPERATIONS,
};

struct lab_tally {
	uint64_t of[LAB_MODES][LAB_CLASSES];
	uint64_t next_check; /* the instruction total at which a counter may overflow */
};
