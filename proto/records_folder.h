/*
 * Root's word on where the records of jobs may go.
 *
 * "pcctl job end" runs as root, and learns the folder from the server, which is not trusted that
 * far. So pcd notes the folder as it starts, while it is still root, in the symbolic link
 * jobs/.records beside its socket. pcctl writes to no other folder but the default.
 */
#pragma once

/* The setting is that of the key "records". Only a path needs a note. */
int pc_records_folder_approve(const char *socket_path, const char *setting);
int pc_records_folder_check(const char *socket_path, const char *setting);
