/* Tells when a file is removed or replaced, or when it or a file in it may have got another owner.
 */
#pragma once

#include "proto/base.h"

struct attrib_watch;

/* It may free the watch. A user can cause any number of changes, so calls are paced. */
typedef void attrib_watch_callback(void *data);

int attrib_watch_new(const char *path, attrib_watch_callback *callback, void *data,
                     struct attrib_watch **ret);

/* Accepts NULL. */
void attrib_watch_free(struct attrib_watch *watch);

/* Once none is left. */
void attrib_watches_close(void);
