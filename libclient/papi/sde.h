/* Software-defined events, as event sets see them. A counter lasts for ever, registered or not. */
#pragma once

#include <sde_lib.h>

#include "proto/base.h"

#define SDE_PREFIX "sde:::"

struct sde {
	char *name; /* in full */
	char *description;
	int mode, type;
	_Atomic bool is_registered, was_read;
	_Atomic unsigned readers;

	/* At most one of the first three. Without any, it is one that was created. */
	void *variable;
	papi_sde_fptr_t callback;
	struct sde_member *members;
	void *data;
	uint32_t operation;
	_Atomic long long created;

	/* For a callback that gives the address of a copy. It runs as the counter is unregistered.
	 */
	void (*release)(void *data);

	struct pc_counter *published; /* for the high-level interface */
	_Atomic bool is_published;
	struct sde *next;
};

/* In the order of their registration. Take the lock first. */
struct sde *sde_first(void);
struct sde *sde_find(const char *full_name);

/* Registers a counter like that one. Take the lock first. */
int sde_register(papi_handle_t library, const char *name, const struct sde *like);

/* As PAPI_read() gives it: less since, unless it is instantaneous. */
long long sde_read(struct sde *sde, const long long *since);
bool sde_write(struct sde *sde, long long value);
