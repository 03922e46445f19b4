/* Putting in force what the config loader has read again: all of it, or else nothing. */
#pragma once

/* Reloads at each SIGHUP. The socket stays the caller's. on_change is called before anyone is told.
 */
int reload_start(int config_loader, const char *path, void (*on_change)(void));
void reload_stop(void);

/* Reloads, and returns a pipe that will give the outcome, as pcd.proto describes. Or -errno. */
int reload_request(void);
