/*
 * The entries of the built-in files and of the site's, and which of them apply to a core.
 *
 * Each load makes a new edition of them. An older one stays for as long as a program may still ask
 * for the events that it started with.
 */
#pragma once

#include "daemon/events/cpu_identity.h"
#include "proto/metric_file.h"

/* The symbol is global because link-time optimisation may put this apart from its users. */
#define BUILT_IN(name)                                                                \
	__asm__(".pushsection .rodata\n"                                              \
	        ".globl built_in_" #name "\n"                                         \
	        "built_in_" #name ": .incbin \"" PRESETS_FOLDER "/" #name ".conf\"\n" \
	        ".byte 0\n"                                                           \
	        ".popsection");                                                       \
	extern const char built_in_##name[] __attribute__((visibility("hidden")))

enum preset_class {
	PRESET_MODEL,   /* a model's name, and the identities that it stands for */
	PRESET_EVENT,   /* a vendor's name for an event, and its number */
	PRESET_FORMULA, /* a preset */
	PRESET_METRIC,  /* the lines of metrics: one class for each pc_metric_line_kind */
	PRESET_CLASSES = PRESET_METRIC + PC_METRIC_SUBSTITUTES + 1,
};

struct preset_entry {
	const char *name, *value, *section;
	const char *unit; /* of a metric */
	unsigned line;    /* in the site's file */
	bool is_built_in;
	struct preset_entry *prev, *next;
	char text[];
};

/* The built-in files, and then the site's unless that is NULL. A failure changes nothing. */
int preset_files_load(FILE *site, const char *site_path);
void preset_files_unload(void);

/* Adds a copy to the latest edition. It is built in if it has no line. */
int preset_files_add(enum preset_class class, const struct preset_entry *original);

/* Takes the last load back. */
void preset_files_revert(void);

/* Frees the editions that were replaced before then, and the last if it changed nothing. */
void preset_files_prune(uint64_t needed_since_ns);

bool preset_files_have_older_editions(void);

/*
 * Makes this fiber's lookups use the edition that was in force at that time, or with 0 the latest.
 * Returns the previous choice.
 */
uint64_t preset_files_as_of(uint64_t time_ns);

/* Those for all CPUs, in the order of the files. */
const struct preset_entry *preset_files_entries(enum preset_class class);

bool preset_entry_fits(const struct preset_entry *entry, const struct cpu_kind *kind);

/* The name of the core's model, or NULL. */
const char *preset_files_model_of(const struct cpu_kind *kind);

/* The first preset of a name, whichever CPU it is for. NULL if there is none. */
const struct preset_entry *preset_files_first(const char *name);

/* The last entry of a name whose section fits the core. NULL if there is none. */
const struct preset_entry *preset_files_find(enum preset_class class, const char *name,
                                             const struct cpu_kind *kind);
