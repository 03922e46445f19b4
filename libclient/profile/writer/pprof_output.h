/*
 * Messages that follow one another in a file are read as one, with their lists joined. So each
 * string, function, location and sample is written as a profile of its own, and none is kept.
 */
#pragma once

#include <zlib.h>

#include "libclient/profile/id_table.h"
#include "pprof.pb-c.h"
#include "proto/text.h"

struct pc_pprof_output {
	ProtobufCBuffer buffer;
	gzFile stream;
	bool is_out_of_memory; /* writing goes on, and fails at the end */
	struct pc_id_table strings;
};

/* These return 0 or -errno. Close it if it was opened. */
int pc_pprof_open(struct pc_pprof_output *out, FILE *file);
int pc_pprof_close(struct pc_pprof_output *out);

/* Takes fields of a Profile. */
#define PC_PPROF_PUT(out, ...)                                                                   \
	pc__pprof__profile__pack_to_buffer(                                                      \
		&(Pc__Pprof__Profile){ PROTOBUF_C_MESSAGE_INIT(&pc__pprof__profile__descriptor), \
	                               __VA_ARGS__ },                                            \
		&(out)->buffer)

/* Numbers keys from 1, and returns whether this one is new. */
bool pc_pprof_intern(struct pc_pprof_output *out, struct pc_id_table *table, const void *key,
                     size_t size, uint64_t *ret);

/* Its index. The string is written when it first comes up. NULL is as the empty one. */
int64_t pc_pprof_string(struct pc_pprof_output *out, const char *text);

/* Takes a struct pc_pprof_output. */
void pc_pprof_comment(void *out, struct phrase text);
