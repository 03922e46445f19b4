#include "cli/auto_regions.h"

#include <string.h>

#include "cli/output/output.h"
#include "cli/preload.h"
#include "libclient/interpose/default_adapter.h"
#include "proto/error.h"
#include "proto/text.h"

#define SEPARATORS ", \t\r\n"

static int give_to_kokkos(char *adapter);

static const struct runtime {
	const char *name;
	int (*enable)(char *adapter);
} runtimes[] = {
	{ "openmp", preload_adapter },
	{ "mpi", preload_adapter },
	{ "kokkos", give_to_kokkos },
};

enum {
	ALL_RUNTIMES = (1 << PC_LENGTH(runtimes)) - 1,
};

static bool is_word(const char *text, size_t length, const char *word)
{
	return length == strlen(word) && strncasecmp(text, word, length) == 0;
}

/* Gives a bit for each runtime. */
static int parse_word(const char *text, size_t length)
{
	if (is_word(text, length, "none"))
		return 0;
	if (is_word(text, length, "all"))
		return ALL_RUNTIMES;
	if (is_word(text, length, "omp"))
		return 1;
	for (size_t i = 0; i < PC_LENGTH(runtimes); i++)
		if (is_word(text, length, runtimes[i].name))
			return 1 << i;
	if (is_word(text, length, "likwid"))
		return pc_fail(-EINVAL,
		               "LIKWID's markers need no --regions; build the program with "
		               "'pkg-config --cflags --libs pcclient-likwid'");
	return pc_fail(-EINVAL,
	               "--regions does not know '%s'; it takes openmp, mpi, kokkos, all or none",
	               pc_quote(phrase("%.*s", (int)length, text).text).text);
}

static int parse(const char *list)
{
	int chosen = 0;

	if (!list[strspn(list, SEPARATORS)])
		return pc_fail(
			-EINVAL,
			"the list for --regions is empty; give openmp, mpi, kokkos, all or none");
	for (size_t length; *(list += strspn(list, SEPARATORS)); list += length) {
		int bits = parse_word(list, length = strcspn(list, SEPARATORS));

		if (bits < 0)
			return bits;
		chosen |= bits;
	}
	return chosen;
}

/* Kokkos 3.7 renamed the variable. It still reads the old one, and wants the two to agree. */
static const char *const kokkos_variables[] = { "KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY" };

/* Kokkos loads only one tool, and the user's own comes first. */
static int give_to_kokkos(char *adapter)
{
	for (size_t i = 0; i < PC_LENGTH(kokkos_variables); i++) {
		const char *tool = getenv(kokkos_variables[i]);

		if (tool && *tool && strcmp(tool, adapter) != 0) {
			say("Kokkos kernels are not counted, since Kokkos takes one tool and %s "
			    "names "
			    "'%s'; unset it",
			    kokkos_variables[i], pc_quote(tool).text);
			return 0;
		}
	}
	for (size_t i = 0; i < PC_LENGTH(kokkos_variables); i++)
		if (setenv(kokkos_variables[i], adapter, true) < 0)
			return pc_fail_no_memory();
	return 0;
}

static int for_each_adapter(const char *list, bool enables)
{
	int chosen = parse(list), r = chosen < 0 ? chosen : 0;

	for (size_t i = 0; r == 0 && i < PC_LENGTH(runtimes); i++) {
		PC_AUTO(free) char *adapter = NULL;

		if (chosen >> i & 1)
			r = preload_find(phrase("regions-%s", runtimes[i].name).text,
			                 phrase("--regions %s", runtimes[i].name).text, &adapter);
		if (adapter && enables)
			r = runtimes[i].enable(adapter);
	}
	return r;
}

int auto_regions_check(const char *list)
{
	return for_each_adapter(list, false);
}

int auto_regions_enable(const char *list)
{
	unsetenv(PC_DEFAULT_ADAPTER_VARIABLE);
	return for_each_adapter(list, true);
}

/* The adapters are a package of their own, and the samples do nearly as well. */
int auto_regions_enable_default(void)
{
	if (auto_regions_check("openmp") < 0)
		return 0;
	if (setenv(PC_DEFAULT_ADAPTER_VARIABLE, "1", true) < 0)
		return pc_fail_no_memory();
	return for_each_adapter("openmp", true);
}

const char *auto_regions_explain_absence(const char *list)
{
	return list && parse(list) > 0
	               ? "--regions found none; it cannot see into a program or a runtime that is "
	                 "linked statically, is setuid, or runs on another node"
	               : NULL;
}
