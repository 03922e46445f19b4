/* The adapters that pcctl has the loader put into a command. */
#pragma once

#define PRELOAD_ASAN_OPTION "verify_asan_link_order=0"

/* The path of LIBDIR/pcclient/NAME.so, for the caller to free. needed_by is for the message. */
int preload_find(const char *name, const char *needed_by, char **ret);

/* For the commands that pcctl starts from now on. It may change the path's text. */
int preload_adapter(char *adapter);
