/*
 * libpcclient and pcctl find parts of themselves by a path relative to their own file. That must
 * give no other user a way to run code here, as it would if a copy of pcctl lay in /tmp.
 */
#pragma once

/*
 * Checks that only root, this user, and those who could replace the file "self" anyway, can change
 * what the path leads to. Both are absolute, and self has no symbolic link in it. With NULL for
 * self, that leaves root and this user.
 *
 * Returns 0, -EPERM with a message, or the -errno of a failed look-up with none.
 */
int pc_check_trusted_path(const char *path, const char *self);
