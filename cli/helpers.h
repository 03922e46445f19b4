/*
 * A verb that needs a library of its own, such as ncurses, runs in a helper program, so that the
 * other verbs do not load that library. A helper is all of pcctl, linked with that verb's code as
 * well. pcctl replaces itself with it, and passes on the command line, which is their only
 * interface.
 *
 * To move a verb there, give it a line in helpers.c and one in CMakeLists.txt.
 */
#pragma once

/* Keeps the arguments for a helper. Call it before parsing them, which changes them. */
int helpers_init(int argc, char **argv);
