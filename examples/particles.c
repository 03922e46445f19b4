/*
 * The potential energy of some charged particles, summed over each pair once. Later particles have
 * more partners, so OpenMP's usual schedule gives the last thread most of the work.
 *
 *	cc -O2 -g -fopenmp -o particles particles.c -lm && pcctl analyze -- ./particles
 */
#include <math.h>
#include <stdio.h>

enum {
	PARTICLES = 40000,
};

static double x[PARTICLES], y[PARTICLES];

static double potential(void)
{
	double sum = 0;

#pragma omp parallel for reduction(+ : sum)
	for (int i = 0; i < PARTICLES; i++)
		for (int j = 0; j < i; j++)
			sum += 1 /
			       sqrt((x[i] - x[j]) * (x[i] - x[j]) + (y[i] - y[j]) * (y[i] - y[j]));
	return sum;
}

int main(void)
{
	for (int i = 0; i < PARTICLES; i++) {
		x[i] = sqrt(i) * cos(2.4 * i);
		y[i] = sqrt(i) * sin(2.4 * i);
	}
	printf("%.6g\n", potential());
	return 0;
}
