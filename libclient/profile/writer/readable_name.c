#include "libclient/profile/writer/readable_name.h"

#include <ctype.h>
#include <string.h>

/* Or libiberty declares it again, in another way. */
#define HAVE_DECL_BASENAME 1
#include <demangle.h>

#include "proto/text.h"

#define DIGITS "0123456789"

enum {
	/* The demangler takes about 70 bytes of stack for each byte, and stops at 1,024 unless
	 * told. */
	CXX_SYMBOL_MAX = 4096,
};

bool pc_is_mangled(const char *symbol)
{
	return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

/* Of one part such as ".isra" or ".0". It is 0 for any other. */
static size_t clone_part_length(const char *dot)
{
	static const char *const words[] = { "cold",     "isra",       "constprop",  "part",
		                             "lto_priv", "localalias", "clone",      "llvm",
		                             "__uniq",   "__part",     "specialized" };
	size_t length = pc_text_starts_with_any(dot + 1, words, PC_LENGTH(words));

	if (!length)
		length = strspn(dot + 1, DIGITS);
	return length && (dot[1 + length] == '.' || !dot[1 + length]) ? 1 + length : 0;
}

/* Names in Go and Rust have dots of their own, so a bare number counts only after the first. */
static void cut_clone_suffixes(char *symbol)
{
	char *first = *symbol ? strchr(symbol + 1, '.') : NULL;

	for (char *dot = first; dot; dot = strchr(dot + 1, '.')) {
		const char *at = dot;

		if (dot != first && isdigit((unsigned char)dot[1]))
			continue;
		while (*at && clone_part_length(at))
			at += clone_part_length(at);
		if (!*at) {
			*dot = '\0';
			return;
		}
	}
}

/* gcc appends "._omp_fn.N". clang, from version 17, appends ".omp_outlined" and maybe ".N". */
static const char *find_openmp_suffix(const char *symbol)
{
	const char *suffix = strstr(symbol, "._omp_fn.");

	if (!suffix)
		suffix = strstr(symbol, ".omp_outlined");
	return suffix == symbol ? NULL : suffix;
}

/* Text is NULL once memory has run out. The demanglers' own buffers hide that. */
struct output {
	char *text;
	size_t length, size;
};

static void append(const char *piece, size_t length, void *data)
{
	struct output *out = data;

	if (out->text && out->length + length >= out->size) {
		PC_AUTO(free) char *old = PC_MOVE(out->text);

		out->size = 2 * (out->length + length);
		if ((out->text = malloc(out->size)))
			memcpy(out->text, old, out->length);
	}
	if (!out->text)
		return;
	memcpy(out->text + out->length, piece, length);
	out->text[out->length += length] = '\0';
}

static void append_text(struct output *out, const char *text)
{
	append(text, strlen(text), out);
}

/* Any suffix that is left tells real variants apart, as ".avx2" does, and so stays. */
static bool write_cxx(char *symbol, struct output *out)
{
	size_t length = strcspn(symbol, ".");
	char after = symbol[length];

	symbol[length] = '\0';
	bool is_done =
		length <= CXX_SYMBOL_MAX &&
		cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT,
	                                   append, out);
	symbol[length] = after;
	if (is_done)
		append_text(out, symbol + length);
	return is_done;
}

/* Rust comes first, since its older symbols are also valid for C++. */
static bool write_demangled(char *symbol, struct output *out)
{
	if (rust_demangle_callback(symbol, 0, append, out))
		return true;
	out->length = 0;
	if (write_cxx(symbol, out))
		return true;
	out->length = 0;
	return false;
}

/* As in "_QMgridFsolvePrelax": a capital says what the next name is, and names have none. */
static bool write_flang(const char *symbol, struct output *out)
{
	static const char letters[] = "abcdefghijklmnopqrstuvwxyz_" DIGITS;
	const char *at = symbol + strlen("_Q");

	while (*at && strchr("MSFP", *at))
		at += 1 + strspn(at + 1, letters);
	if (*at || !strchr(symbol, 'P'))
		return false;
	for (at = symbol + strlen("_Q"); *at;) {
		size_t length = strspn(++at, letters);

		if (length && out->length)
			append_text(out, "::");
		append(at, length, out);
		at += length;
	}
	return true;
}

static void write_in_module(struct output *out, const char *module, const char *separator,
                            const char *name, size_t length)
{
	append(module, (size_t)(separator - module), out);
	append_text(out, "::");
	append(name, length, out);
}

/* gfortran makes "__module_MOD_name", ifort "module_mp_name_", and both "name_". */
static bool write_fortran(const char *symbol, bool is_fortran, struct output *out)
{
	const char *end = symbol + strlen(symbol);
	const char *gnu = strstr(symbol, "_MOD_"), *intel = strstr(symbol, "_mp_");
	bool has_underscore = end - symbol > 1 && end[-1] == '_';

	if (strncmp(symbol, "_Q", 2) == 0)
		return write_flang(symbol, out);
	if (gnu && strncmp(symbol, "__", 2) == 0 && gnu > symbol + 2)
		write_in_module(out, symbol + 2, gnu, gnu + 5, strlen(gnu + 5));
	else if (intel && has_underscore && *symbol != '_' && end - intel > 5)
		write_in_module(out, symbol, intel, intel + 4, strlen(intel + 4) - 1);
	else if (strcmp(symbol, "MAIN__") == 0)
		append_text(out, "MAIN");
	else if (is_fortran && has_underscore)
		append(symbol, strlen(symbol) - 1, out);
	else
		return false;
	return true;
}

static struct output enclosing_name(const char *symbol, bool is_fortran)
{
	const char *suffix = find_openmp_suffix(symbol);
	/* A version, as in memcpy@@GLIBC_2.14, is no part of the name. */
	size_t length = suffix ? (size_t)(suffix - symbol) : strcspn(symbol, "@");
	PC_AUTO(free) char *bare = strndup(symbol, length);
	struct output out = { .size = 4 * length + 32 };

	if (!bare || !(out.text = calloc(out.size, 1)))
		return out;
	cut_clone_suffixes(bare);
	if (pc_is_mangled(bare) ? !write_demangled(bare, &out)
	                        : !write_fortran(bare, is_fortran, &out))
		append_text(&out, bare);
	return out;
}

char *pc_enclosing_name(const char *symbol, bool is_fortran)
{
	return enclosing_name(symbol, is_fortran).text;
}

/* In the form that the demangler has for a lambda, which is also a function inside another. */
char *pc_readable_name(const char *symbol, bool is_fortran)
{
	struct output out = enclosing_name(symbol, is_fortran);
	const char *suffix = find_openmp_suffix(symbol);

	if (suffix) {
		const char *number = suffix + 1 + strcspn(suffix + 1, ".");
		size_t length = *number ? strspn(++number, DIGITS) : 0;

		append_text(&out, "::{OpenMP #");
		append(length ? number : "0", length ? length : 1, &out);
		append_text(&out, "}");
	}
	return out.text;
}
