// Regions in C++: a guard ends its region however the scope is left.
#include <pcclient.h>

#include <cstdio>
#include <numeric>
#include <stdexcept>
#include <vector>

static double sum_of_first(std::size_t count)
{
	// In a shared library, a handle saves each call a comparison of the name.
	static const char *const sum = pc_region_handle("sum");
	pcclient::region counted(sum);
	std::vector<double> numbers(count);

	if (numbers.empty())
		throw std::invalid_argument("there is nothing to add");
	std::iota(numbers.begin(), numbers.end(), 1);
	return std::accumulate(numbers.begin(), numbers.end(), 0.0);
}

int main()
{
	pcclient::phase whole("main");

	try {
		std::printf("%.0f\n", sum_of_first(1000000));
		sum_of_first(0);
	} catch (const std::invalid_argument &error) {
		std::puts(error.what());
	}
	return whole.result() < 0;
}
