/*
 * Root's word on where the records of jobs may go.
 *
 * "pcctl job end" runs as root, and learns the folder from the server, which is not trusted that
 * far. So pcd notes the folder as it starts, while it is still root, in the symbolic link
 * jobs/.records beside its socket. pcctl writes to no other folder but the default.
 */
#pragma once

#include <sys/stat.h>

#include "proto/text.h"

/* The folder of that name in /var/lib/pcd, or for a pcd on another socket, one beside that. */
struct phrase pc_state_folder(const char *socket_path, const char *name, const char *beside_socket);

/* What the setting, which is that of the key "records", stands for. It is empty for "no". */
struct phrase pc_records_folder(const char *socket_path, const char *setting);

/* Fails unless this is a real folder, to which only root can write. */
int pc_folder_check_private(const char *path, const struct stat *status);

/* The same for the folder of records, which passes if it has yet to be made. */
int pc_records_folder_check_private(const char *socket_path, const char *setting);

/* Only a path needs a note. It also fails if the Epilog would refuse the folder as it is now. */
int pc_records_folder_approve(const char *socket_path, const char *setting);
int pc_records_folder_check(const char *socket_path, const char *setting);
