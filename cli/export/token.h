/* The bearer token that clients must send. Its file is read each time, so it can be replaced. */
#pragma once

/* Whether the file holds a token. */
int token_check_file(const char *path);

/* header is the value of Authorization, or NULL. Returns 1 for the right token, or 0, or -errno. */
int token_matches(const char *path, const char *header);
