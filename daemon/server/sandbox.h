/* The server's seccomp filter. */
#pragma once

/* From here on, a system call that the server has no use for fails with EPERM. */
int sandbox_enter(void);
