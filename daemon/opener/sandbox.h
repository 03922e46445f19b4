/* The opener's seccomp filter. */
#pragma once

/*
 * From here on, a system call that the opener has no use for fails with ENOSYS. socket is the one
 * that it may still send and receive on. Returns 0 or -errno.
 */
int opener_sandbox_enter(int socket);
