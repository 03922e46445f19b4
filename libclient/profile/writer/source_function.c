#include "libclient/profile/writer/source_function.h"

#include <dwarf.h>
#include <string.h>

#include "libclient/profile/writer/readable_name.h"
#include "proto/text.h"

enum {
	REFERENCES_MAX = 16, /* a damaged file may have a loop */
	SCOPES_MAX = 32,
};

struct known_function {
	char *name; /* first, for the cache to free */
	bool is_known, is_enclosing_known;
	struct pc_source_function function;
	const char **copy; /* the symbol of the copy out of line, once one has been noted */
};

static Dwarf_Die follow(Dwarf_Die entry, unsigned attribute)
{
	Dwarf_Attribute reference;
	Dwarf_Die next;

	for (int i = 0; i < REFERENCES_MAX && dwarf_attr(&entry, attribute, &reference) &&
	                dwarf_formref_die(&reference, &next);
	     i++)
		entry = next;
	return entry;
}

static Dwarf_Die declaration_of(const Dwarf_Die *entry)
{
	return follow(follow(*entry, DW_AT_abstract_origin), DW_AT_specification);
}

static bool is_fortran(Dwarf_Die *entry)
{
	Dwarf_Die root;
	int language = dwarf_diecu(entry, &root, NULL, NULL) ? dwarf_srclang(&root) : 0;

	return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
	       language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
	       language == DW_LANG_Fortran08;
}

/* In C, a linkage name is an alias such as glibc's __GI_memcpy, and worse than the name. */
static const char *mangled_name(Dwarf_Die *entry)
{
	Dwarf_Attribute found;
	const char *symbol = NULL;

	if (dwarf_attr_integrate(entry, DW_AT_linkage_name, &found) ||
	    dwarf_attr_integrate(entry, DW_AT_MIPS_linkage_name, &found))
		symbol = dwarf_formstring(&found);
	return symbol && (pc_is_mangled(symbol) || is_fortran(entry)) ? symbol : NULL;
}

/* The line tells the lambdas of one function apart. gcc gives it only to their members. */
static struct phrase unnamed_scope(Dwarf_Die *scope, Dwarf_Die *member)
{
	const char *inner = dwarf_diename(member);
	bool is_lambda = inner && (strstr(inner, "operator()") || strstr(inner, "<lambda>"));
	int line = pc_debug_number(scope, DW_AT_decl_line);

	if (dwarf_tag(scope) == DW_TAG_namespace)
		return phrase("(anonymous namespace)");
	if (!line)
		line = pc_debug_number(member, DW_AT_decl_line);
	return phrase(line ? "{%s at line %d}" : "{%s}", is_lambda ? "lambda" : "unnamed type",
	              line);
}

static void qualify(struct pc_debug_info *info, Dwarf_Die *entry, char **name)
{
	Dwarf_Die inner = declaration_of(entry), *outer;

	for (int i = 0; i < SCOPES_MAX && (outer = pc_debug_parent_of(info, &inner)); i++) {
		const char *own = dwarf_diename(outer);
		char *longer;

		if (asprintf(&longer, "%s::%s", own ? own : unnamed_scope(outer, &inner).text,
		             *name) < 0)
			longer = NULL;
		free(PC_MOVE(*name));
		*name = pc_debug_need(longer);
		inner = declaration_of(outer);
	}
}

/*
 * A function from a header has an entry in each unit, so its name and place stand for it. But
 * templates that differ only in a lambda have the same of both, and a name alone is too little.
 */
static const char **copy_of(struct pc_debug_info *info, const struct pc_source_function *function,
                            const Dwarf_Die *origin)
{
	uint64_t key[3] = { (uintptr_t)origin->addr };

	if (function->file && function->first_line && !strstr(function->name, "lambda")) {
		key[0] = pc_text_hash(function->name);
		key[1] = pc_text_hash(function->file);
		key[2] = (uint64_t)function->first_line;
	}
	return pc_debug_need(pc_cache_value(&info->copies, key, sizeof(key), sizeof(char *)));
}

/* Such as .omp_outlined., .omp_task_entry. and .omp.reduction.reduction_func. */
static bool is_openmp_body(Dwarf_Die *entry)
{
	Dwarf_Attribute found;
	const char *name = dwarf_diename(entry);

	if (!name)
		name = dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &found));
	return name && (strstr(name, ".omp_") || strstr(name, ".omp."));
}

static struct known_function *know(struct pc_debug_info *info, Dwarf_Die *scope)
{
	Dwarf_Die origin = follow(*scope, DW_AT_abstract_origin);
	struct known_function *known = pc_debug_need(pc_cache_value(
		&info->functions, &origin.addr, sizeof(origin.addr), sizeof(*known)));

	if (known->is_known)
		return known;
	known->is_known = true;
	known->function = (struct pc_source_function){
		.symbol = mangled_name(&origin),
		.file = pc_debug_file(info, &origin, DW_AT_decl_file),
		.first_line = pc_debug_number(&origin, DW_AT_decl_line),
		.is_fortran = is_fortran(&origin),
	};
	if (!known->function.symbol && dwarf_diename(&origin)) {
		known->function.own_name = dwarf_diename(&origin);
		known->name = pc_debug_need(strdup(known->function.own_name));
		qualify(info, &origin, &known->name);
		known->function.name = known->name;
		known->copy = copy_of(info, &known->function, &origin);
	}
	return known;
}

void pc_source_function_note_copies(struct pc_debug_info *info, struct pc_unit *unit)
{
	if (unit->has_copies_noted)
		return;
	unit->has_copies_noted = true;
	for (size_t i = 0; i < unit->code.count; i++) {
		const struct pc_range *range = &unit->code.items[i];
		Dwarf_Die *scope = &unit->scopes[range->index].entry;

		if (dwarf_tag(scope) != DW_TAG_subprogram || mangled_name(scope))
			continue;
		const char **copy = know(info, scope)->copy;
		const char *symbol =
			pc_symbols_find(info->symbols, range->start + info->symbols->dwarf_bias);
		if (copy && !*copy && symbol && !strstr(symbol, "._omp_fn."))
			*copy = symbol;
	}
}

static struct pc_source_function with_copy(const struct known_function *known)
{
	struct pc_source_function function = known->function;

	if (!function.symbol && known->copy)
		function.symbol = *known->copy;
	return function;
}

/*
 * Only the lines connect clang's body to its function: the call into the runtime has the line of
 * the directive. Each instance of a template has that line, and its bodies follow it in the file.
 */
static Dwarf_Die *find_enclosing(struct pc_debug_info *info, struct pc_unit *unit,
                                 const struct pc_source_function *body, Dwarf_Addr body_address)
{
	Dwarf_Addr best_distance = 0, address;
	int best_line = 1, line;
	Dwarf_Die *best = NULL;
	Dwarf_Lines *rows;
	size_t count;

	if (!body->file || dwarf_getsrclines(&unit->root, &rows, &count) != 0)
		return NULL;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(rows, i);

		if (dwarf_lineno(row, &line) != 0 || line < best_line || line > body->first_line ||
		    dwarf_lineaddr(row, &address) != 0 ||
		    (best && line == best_line && body_address - address >= best_distance))
			continue;
		const char *file = pc_debug_row_file(info, unit, row);
		struct pc_scope *scope = pc_debug_scope_at(unit, address);
		bool is_end = false;

		dwarf_lineendsequence(row, &is_end);
		if (is_end || !file || strcmp(file, body->file) != 0 || !scope ||
		    is_openmp_body(&scope->entry))
			continue;
		best = &scope->entry;
		best_line = line;
		best_distance = body_address - address;
	}
	return best;
}

struct pc_source_function pc_source_function_of(struct pc_debug_info *info, struct pc_unit *unit,
                                                Dwarf_Die *scope)
{
	struct known_function *known = know(info, scope);

	if (!known->is_enclosing_known && is_openmp_body(scope)) {
		Dwarf_Addr start = 0;

		dwarf_ranges(scope, 0, &(Dwarf_Addr){ 0 }, &start, &(Dwarf_Addr){ 0 });
		Dwarf_Die *enclosing = find_enclosing(info, unit, &known->function, start);
		if (enclosing) {
			struct pc_source_function outer = with_copy(know(info, enclosing));

			known->function.symbol = outer.symbol;
			known->function.name = outer.name;
			known->function.own_name = outer.own_name;
			known->function.is_openmp_body = true;
			known->copy = NULL;
		}
	}
	known->is_enclosing_known = true;
	return with_copy(known);
}
