#include "daemon/events/modifiers.h"

#include <string.h>

#include "daemon/events/cache_alias.h"
#include "daemon/events/generic.h"
#include "daemon/events/preset_files.h"
#include "proto/bounds.h"
#include "proto/error.h"

/* P, S, W, X and b only say how perf itself should get the same count. */
#define ALL_LETTERS "ukUKpPHGhIDeSWXb"

/* After a vendor's name the others may be unit masks, as in L2_LINES_IN:S, or libpfm4's own. */
#define UNAMBIGUOUS_LETTERS "ukUKpPH"

/* The one unit mask that those letters can spell, on Intel's uncore. */
#define LOOKS_LIKE_MODIFIERS "up"

static bool is_made_of(const char *text, const char *letters)
{
	return *text && !text[strspn(text, letters)];
}

static unsigned flag_if(const char *letters, const char *any, unsigned flag)
{
	return strpbrk(letters, any) ? flag : 0;
}

static struct modifiers meaning_of(const char *letters)
{
	unsigned modes =
		flag_if(letters, "uU", PC_MODE_USER) | flag_if(letters, "kK", PC_MODE_KERNEL);

	return (struct modifiers){
		modes,
		flag_if(letters, "p", WISH_PRECISE) | flag_if(letters, "D", WISH_PINNED) |
			flag_if(letters, "e", WISH_EXCLUSIVE) |
			flag_if(letters, "I", WISH_NOT_IDLE) |
			flag_if(letters, "G", strchr(letters, 'H') ? 0 : WISH_GUEST_ONLY) |
			flag_if(letters, "h", modes == PC_MODE_BOTH ? 0 : WISH_HYPERVISOR),
	};
}

bool modifiers_parse(const char *letters, struct modifiers *ret)
{
	*ret = meaning_of(letters);
	return is_made_of(letters, ALL_LETTERS);
}

/* Whether the start of a name is a whole event, which has neither unit masks nor a PMU's terms. */
static bool is_portable(const char *name, size_t length)
{
	struct phrase stem = phrase("%.*s", (int)length, name);
	struct event_code code;

	return generic_resolve(stem.text, &code) > 0 || preset_files_first(stem.text) ||
	       (memchr(name, '-', length) && cache_alias_resolve(stem.text, &code) != 0);
}

static struct modifiers cut_letters(char *name)
{
	char *colon, *slash = strrchr(name, '/');
	bool has_terms = slash && slash != strchr(name, '/');
	struct phrase letters = { "" };

	if (!has_terms && !strchr(name, ':'))
		return (struct modifiers){ 0 };

	bool has_masks = !has_terms && !is_portable(name, strcspn(name, ":"));
	const char *known = has_masks ? UNAMBIGUOUS_LETTERS : ALL_LETTERS;
	while ((colon = strrchr(name, ':')) && is_made_of(colon + 1, known) &&
	       !(has_masks && strcasestr(name, "UNC_") &&
	         strcasecmp(colon + 1, LOOKS_LIKE_MODIFIERS) == 0)) {
		letters = phrase("%s%s", letters.text, colon + 1);
		*colon = '\0';
	}
	if (has_terms && is_made_of(slash + 1, known)) {
		letters = phrase("%s%s", letters.text, slash + 1);
		slash[1] = '\0';
	}
	return meaning_of(letters.text);
}

/* Copies the next term and steps over it. A comma inside single quotes does not end one. */
static struct phrase take_term(const char **terms)
{
	const char *start = *terms += strspn(*terms, ", ");

	for (bool is_quoted = false; **terms && **terms != '/' && (is_quoted || **terms != ',');)
		is_quoted ^= *(*terms)++ == '\'';
	return phrase("%.*s", (int)(*terms - start), start);
}

/* NULL if the term has another key. The value is without its spaces and quotes. */
static char *value_of(struct phrase *term, const char *key)
{
	if (strncasecmp(term->text, key, strlen(key)) != 0)
		return NULL;

	char *value = term->text + strlen(key);
	value += strspn(value, " ");
	if (*value != '=')
		return NULL;
	value = pc_text_trim(value + 1);

	size_t length = strlen(value);
	if (length < 2 || *value != '\'' || value[length - 1] != '\'')
		return value;
	value[length - 1] = '\0';
	return value + 1;
}

static int cut_terms(char *name, struct modifiers *modifiers)
{
	char *slash = strchr(name, '/');
	const char *last = slash ? strchr(slash + 1, '/') : NULL;
	struct phrase kept = { "" };

	if (!last || last[1])
		return 0;
	for (const char *terms = slash + 1; terms < last;) {
		struct phrase term = take_term(&terms);
		const char *label = value_of(&term, "name");

		if (label && !*label)
			return pc_fail(-EINVAL, "name= is empty in '%s'; give a name, or drop it",
			               pc_quote(name).text);
		if (value_of(&term, "period") || value_of(&term, "freq"))
			modifiers->wishes |= WISH_PERIOD;
		else if (!label && *term.text)
			kept = phrase("%s%s%s", kept.text, *kept.text ? "," : "", term.text);
	}

	*slash = '\0';
	if (*kept.text && generic_resolve(name, &(struct event_code){ 0 }) > 0)
		return pc_fail(-EINVAL, "%s takes only name= between slashes, not '%s'; drop that",
		               pc_quote(name).text, pc_quote(kept.text).text);
	if (*kept.text)
		stpcpy(stpcpy(stpcpy(slash, "/"), kept.text), "/");
	return 0;
}

int modifiers_cut(char *name, struct modifiers *ret)
{
	*ret = cut_letters(name);
	return cut_terms(name, ret);
}

struct phrase modifiers_label(const char *spelling)
{
	const char *slash = strchr(spelling, '/');

	for (const char *terms = slash ? slash + 1 : ""; *terms && *terms != '/';) {
		struct phrase term = take_term(&terms);
		const char *label = value_of(&term, "name");

		if (label)
			return phrase("%s", label);
	}
	return phrase("%s", spelling);
}

int modifiers_check_count(const char *spelling, unsigned wishes, bool takes_counter,
                          bool is_on_task)
{
	const char *why = NULL;

	if (takes_counter && (wishes & (WISH_PINNED | WISH_EXCLUSIVE)))
		why = "pcd shares the counters, and pins none; drop :D and :e, and put events that "
		      "belong together in {braces}";
	if (!is_on_task && (wishes & WISH_NOT_IDLE))
		why = "pcd cannot leave out idle time; drop :I, and count with -p or :u";
	if (wishes & WISH_GUEST_ONLY)
		why = "pcd does not tell guests from the host; drop :G, and count the virtual "
		      "machine's process with -p";
	if (wishes & WISH_HYPERVISOR)
		why = "pcd counts the hypervisor only with both other modes; use :u, :k or :uk";
	return why ? pc_fail(-EINVAL, "cannot count %s: %s", pc_quote(spelling).text, why) : 0;
}
