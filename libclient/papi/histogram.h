/* The profiles of PAPI_profil() and PAPI_sprofil(): counts of overflows, by address. */
#pragma once

#include <papi.h>

/* For free(). */
struct histogram;

/* Checks the ranges and the flags, and copies them. The buckets stay the program's. */
int histogram_new(const PAPI_sprofil_t *ranges, int count, int flags, struct histogram **ret);

/* A signal handler may call it. */
void histogram_add(struct histogram *histogram, const void *address);
