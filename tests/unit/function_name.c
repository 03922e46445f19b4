/* The namer is a module, and so is in no library that a test could link. */
// NOLINTNEXTLINE(bugprone-suspicious-include)
#include "libclient/interpose/namer/function_name.c"
#include "tests/unit/testing.h"

static const char *name_of(const char *symbol, bool is_fortran)
{
	static char name[256];

	pc_function_name(symbol, is_fortran, name, sizeof(name));
	return name;
}

static void cpp_names_lose_types_and_suffixes(void **state)
{
	static const char *const cases[][2] = {
		{ "solve._omp_fn.0", "solve" },
		{ "_ZNK4mesh5relaxEPdi._omp_fn.1", "mesh::relax" },
		{ "_ZN12_GLOBAL__N_14stepB5cxx11Ev", "step" },
		{ "_Z3sumIdET_PS0_.constprop.0", "sum<double>" },
		{ "_Z3sumISt6vectorIdSaIdEEEvRT_", "sum<...>" },
		{ "_ZZ4mainENKUliE_clEi", "main::{lambda}::operator()" },
		{ "_ZplIiE1VIT_ES2_S2_", "operator+<int>" },
		{ "_ZlsIiEv1VIT_Ei", "operator<< <int>" },
		{ "_Z14apply_operatorIiEvv", "apply_operator<int>" },
		{ "", "" },
	};

	(void)state;
	for (size_t i = 0; i < PC_LENGTH(cases); i++)
		assert_string_equal(name_of(cases[i][0], false), cases[i][1]);
}

static void only_fortran_names_lose_an_underscore(void **state)
{
	(void)state;
	assert_string_equal(name_of("__grid_MOD_relax._omp_fn.0", false), "grid::relax");
	assert_string_equal(name_of("relax_._omp_fn.0", true), "relax");
	assert_string_equal(name_of("relax_._omp_fn.0", false), "relax_");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cpp_names_lose_types_and_suffixes),
		cmocka_unit_test(only_fortran_names_lose_an_underscore),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
