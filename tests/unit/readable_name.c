#include "libclient/profile/writer/readable_name.h"

#include "tests/unit/testing.h"

static void assert_name(const char *symbol, const char *expected)
{
	PC_AUTO(free) char *name = pc_readable_name(symbol, false);

	assert_string_equal(name, expected);
}

TEST(rust_loses_its_hash_in_both_manglings)
{
	assert_name("_ZN4grid13Mesh$LT$T$GT$5relax17h0123456789abcdefE", "grid::Mesh<T>::relax");
	assert_name("_ZN26_$LT$T$u20$as$u20$a..B$GT$3run17h0123456789abcdefE.llvm.42",
	            "<T as a::B>::run");
	assert_name("_RNvNtCs1234_4heat4grid5relax", "heat::grid::relax");
	assert_name("_RINvCs1234_4heat3sumdEB2_.llvm.7", "heat::sum::<f64>");
}

TEST(parts_and_copies_belong_to_their_function)
{
	assert_name("solve.cold", "solve");
	assert_name("solve.constprop.0.isra.0.part.1", "solve");
	assert_name("solve.lto_priv.0", "solve");
	assert_name("inner.3", "inner");
	assert_name("_ZNK4mesh5relaxEPdi.isra.0.cold", "mesh::relax(double*, int) const");
	assert_name("memcpy@@GLIBC_2.14", "memcpy");
}

TEST(other_dots_stay)
{
	assert_name("_Z5solvei.avx2.cold", "solve(int).avx2");
	assert_name("main.partition", "main.partition");
	assert_name("main.main.func1.2", "main.main.func1.2");
	assert_name(".omp_outlined..3", ".omp_outlined..3");
}

TEST(fortran_is_read_from_three_compilers)
{
	assert_name("__grid_MOD_relax", "grid::relax");
	assert_name("grid_mp_relax_", "grid::relax");
	assert_name("_QMgridFsolvePrelax", "grid::solve::relax");
	assert_name("_QPrelax", "relax");
	assert_name("MAIN__", "MAIN");
	assert_name("get_mp_count", "get_mp_count");
	assert_name("_Quit", "_Quit");
}

TEST(openmp_bodies_stay_apart)
{
	assert_name("solve._omp_fn.0", "solve::{OpenMP #0}");
	assert_name("_Z5solvei.constprop.0._omp_fn.12.cold", "solve(int)::{OpenMP #12}");
	assert_name("__grid_MOD_relax._omp_fn.1", "grid::relax::{OpenMP #1}");
	assert_name("_Z5solvei.omp_outlined", "solve(int)::{OpenMP #0}");
	assert_name("_Z5solvei.omp_outlined.3", "solve(int)::{OpenMP #3}");
}

TEST(a_symbol_that_cannot_be_read_stays)
{
	assert_name("", "");
	assert_name("_Z", "_Z");
	assert_name("_RNvC", "_RNvC");
	assert_name("_ZN4mesh", "_ZN4mesh");
}

TEST(a_long_symbol_is_read)
{
	char symbol[3000] = "_Z2000";

	memset(symbol + strlen(symbol), 'f', 2000);
	symbol[strlen(symbol)] = 'i';
	PC_AUTO(free) char *name = pc_readable_name(symbol, false);
	assert_string_equal(name + 1999, "f(int)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rust_loses_its_hash_in_both_manglings),
		cmocka_unit_test(parts_and_copies_belong_to_their_function),
		cmocka_unit_test(other_dots_stay),
		cmocka_unit_test(fortran_is_read_from_three_compilers),
		cmocka_unit_test(openmp_bodies_stay_apart),
		cmocka_unit_test(a_symbol_that_cannot_be_read_stays),
		cmocka_unit_test(a_long_symbol_is_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
