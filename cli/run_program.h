/* What a program's file shows of whether the loader will preload a library into it. */
#pragma once

/* For a name as execvp() takes it: "linked statically" or the like, or NULL if nothing is known. */
const char *program_preload_obstacle(const char *name);
