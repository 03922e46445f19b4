/* The programs that are installed with pcctl, and that it finds from its own path. */
#pragma once

/* In a helper, whose own file is elsewhere, this says where pcctl is. The text must last. */
void own_programs_set_pcctl(const char *path);

/* pcctl's path, with no symbolic link in it. NULL if it cannot be found. */
const char *own_programs_pcctl(void);

/*
 * The name is relative to pcctl's folder, and may begin with "../". Fails if the program is
 * missing, or if another user could have put it there. The caller frees *ret.
 */
int own_programs_find(const char *name, const char *remedy, char **ret);
