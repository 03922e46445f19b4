/* Kept small, since Kokkos is slow to compile. */
#include <Kokkos_Core.hpp>

#include "faults.h"

static long step()
{
	auto touch = [](int) { take_faults(100); };
	auto add = [](int i, long &sum) { sum += i; };
	auto add_up = [](int i, long &sum, bool) { sum += i; };
	long total = 0;

	Kokkos::parallel_for("touch", 3, touch);         /* first */
	Kokkos::parallel_for("touch", 5, touch);         /* second */
	Kokkos::parallel_reduce("sum", 100, add, total); /* sum */
	Kokkos::parallel_scan(100, add_up);              /* scan */
	return total;
}

int main(int argc, char **argv)
{
	Kokkos::ScopeGuard kokkos(argc, argv);

	Kokkos::Profiling::pushRegion("time step");
	long total = step() + step();
	Kokkos::Profiling::popRegion();
	return total != 9900;
}
