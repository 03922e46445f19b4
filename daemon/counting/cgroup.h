/* Finding a cgroup from a client's path. */
#pragma once

#include "proto/base.h"

/*
 * Opens the folder, which is sure to lie beneath the cgroup v2 root, and returns its descriptor.
 * *ret_path is its plain form, such as "/user.slice", for the caller to free.
 */
int cgroup_open(const char *path, char **ret_path);

/* A removed cgroup stays open and readable, but its files go. */
bool cgroup_exists(int cgroup);
