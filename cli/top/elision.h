/*
 * Fitting one name into a width. A name has levels, which slashes part, and a level has words.
 * Whole levels go first, then whole words, and only then characters.
 */
#pragma once

#include "proto/base.h"

/* What each byte of a name is. */
enum byte_role {
	BYTE_DROPPED,
	BYTE_ID_TAIL,  /* never shown, and with no ellipsis for it */
	BYTE_ID_SPARE, /* the later half of an id's head */
	BYTE_PLAIN,
	BYTE_TELLING, /* it tells the name from others, and so do its word and its level */
};

struct elision {
	const char *text; /* safe for a terminal */
	size_t length;
	uint8_t *roles;     /* one for each byte, and one for the end */
	size_t needed_from; /* the name is unique without the levels before this */
};

bool elision_is_in_word(const struct elision *name, size_t at);

/* The start of the word that ends there, or of the last one before. */
size_t elision_word_before(const struct elision *name, size_t end);

void elision_fit(struct elision *name, size_t width);

/*
 * Writes what is left, in at most three bytes for each of the text's. Returns its width in bytes of
 * the text, which is never less than in columns. The copy may be NULL.
 */
size_t elision_spell(const struct elision *name, char *copy);
