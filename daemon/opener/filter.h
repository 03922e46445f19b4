/* Turns a list of system calls into a seccomp filter, for any of the daemon's processes. */
#pragma once

#include <fcntl.h>
#include <seccomp.h>

#include "proto/base.h"

/* A call passes if any one of the rules that name it holds. */
struct filter_rule {
	const char *calls;           /* names, with spaces between them */
	struct scmp_arg_cmp only_if; /* left out, any arguments will do */
	int error;                   /* if not 0, the calls fail with this instead of passing */
};

#define ARGUMENT_IS(index, value) .only_if = { index, SCMP_CMP_EQ, value, 0 }
#define ARGUMENT_BITS_ARE(index, mask, value) .only_if = { index, SCMP_CMP_MASKED_EQ, mask, value }
#define ARGUMENT_IS_READ_ONLY(index) \
	ARGUMENT_BITS_ARE(index, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY)

/*
 * From here on, a call that no rule lets pass fails with error, in this thread and in whatever it
 * starts. A call through another ABI, such as i386's, is fatal. Returns 0 or -errno.
 */
int filter_load(const struct filter_rule *rules, size_t n_rules, int error);
