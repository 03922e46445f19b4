/* The programs that are installed with pcctl, and that it finds from its own path. */
#pragma once

/* In a helper, whose own file is elsewhere, this says where pcctl is. The text must last. */
void own_programs_set_pcctl(const char *path);

/* Gives pcctl's path, with no symbolic link in it. The text lasts. */
int own_programs_find_pcctl(const char **ret);

/*
 * The name is relative to pcctl's folder, and may begin with "../". Fails if the program is
 * missing, or if another user could have put it there. The caller frees *ret.
 */
int own_programs_find(const char *name, const char *remedy, char **ret);
