/* The program of docs/tutorial.md. It makes random numbers, and works out two facts about them. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	COUNT = 4000000,
};

static void fill(unsigned *numbers)
{
	unsigned state = 1;

	for (int i = 0; i < COUNT; i++) {
		state = state * 1664525 + 1013904223;
		numbers[i] = state >> 16;
	}
}

static bool is_prime(unsigned number)
{
	for (unsigned divisor = 2; divisor * divisor <= number; divisor++)
		if (number % divisor == 0)
			return false;
	return number >= 2;
}

static int digit_sum(unsigned number)
{
	int sum = 0;

	for (; number != 0; number /= 10)
		sum += (int)(number % 10);
	return sum;
}

static void analyse(const unsigned *numbers)
{
	long primes = 0, digits = 0;

	for (int i = 0; i < COUNT; i++) {
		primes += is_prime(numbers[i]);
		digits += digit_sum(numbers[i]);
	}
	printf("%ld primes, and the digits add up to %ld\n", primes, digits);
}

int main(void)
{
	unsigned *numbers = malloc(COUNT * sizeof(*numbers));

	if (!numbers)
		return 1;
	fill(numbers);
	analyse(numbers);
	free(numbers);
	return 0;
}
