/* How a preloaded adapter loads libpcclient, or another file that was installed with it. */
#pragma once

#define PC_LIBRARY_NAME "libpcclient.so.1"

/*
 * The name is from the library folder, which is above the adapter's own. Gives a handle as dlopen()
 * does, or NULL with a message.
 */
void *pc_open_part(const char *name);
