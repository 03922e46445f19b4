/*
 * An unwind rule gets from the registers at one address to those of the caller. It is one row of a
 * file's unwind tables, or else what the architecture prescribes for code that has none.
 */
#pragma once

#include "cli/unwind/expression.h"

enum rule_kind {
	RULE_CALL,
	RULE_SIGNAL,    /* the caller was interrupted, so its address is no return address */
	RULE_OUTERMOST, /* there is no caller */
};

struct saved_register {
	unsigned number;
	struct expression place;
};

struct rule {
	enum rule_kind kind;
	unsigned return_register;
	struct expression cfa;
	size_t n_saved;
	const struct saved_register *saved; /* the others keep their values */
};

extern const struct rule rule_outermost;
extern const struct rule rule_at_entry; /* of a function, and so throughout a PLT stub */
extern const struct rule rule_by_frame_pointer;

/* NULL, unless this code is a return from a signal handler for which the tables have no rule. */
const struct rule *rule_for_signal_return(const void *code, size_t size);

/*
 * Gives NULL if the tables have no rule for the address. The caller frees the rule. Fails only for
 * lack of memory.
 */
int rule_from_tables(Dwarf_CFI *tables, uint64_t address, struct rule **ret);

/* Replaces the registers with the caller's. If that cannot be done, they stay as they are. */
bool rule_apply(const struct rule *rule, struct stack_image *stack, struct registers *registers);
