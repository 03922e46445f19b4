#include "cli/export/gzip.h"

#define ZLIB_CONST
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "proto/error.h"
#include "proto/text.h"

enum {
	GZIP_WINDOW_BITS = MAX_WBITS + 16, /* the 16 asks for gzip's header */
	MEMORY_LEVEL = 8,                  /* zlib's default */
	PIECE_SIZE = 65536,
};

struct compressor {
	z_stream stream;
	text_sink *sink;
	void *data;
};

bool gzip_is_accepted(const char *header)
{
	PC_AUTO(free) char *copy = header ? strdup(header) : NULL;
	bool accepts_any = false;

	for (char *rest = copy, *item; (item = strsep(&rest, ","));) {
		const char *coding = pc_text_trim(strsep(&item, ";"));
		const char *weight = item ? strcasestr(item, "q=") : NULL;
		bool is_accepted = !weight || strtod(weight + strlen("q="), NULL) > 0;

		if (strcasecmp(coding, "gzip") == 0 || strcasecmp(coding, "x-gzip") == 0)
			return is_accepted;
		accepts_any |= is_accepted && strcmp(coding, "*") == 0;
	}
	return accepts_any;
}

static int drain(struct compressor *compressor, int flush)
{
	z_stream *stream = &compressor->stream;
	char piece[PIECE_SIZE];
	int r;

	do {
		stream->next_out = (Bytef *)piece;
		stream->avail_out = sizeof(piece);
		deflate(stream, flush);
		r = compressor->sink(piece, sizeof(piece) - stream->avail_out, compressor->data);
	} while (r == 0 && !stream->avail_out);
	return r;
}

static int compress_text(const char *text, size_t size, void *data)
{
	struct compressor *compressor = data;
	int r = 0;

	/* zlib's sizes have 32 bits. */
	for (size_t done = 0; r == 0 && done < size; done += PIECE_SIZE) {
		compressor->stream.next_in = (const Bytef *)text + done;
		compressor->stream.avail_in = (uInt)MIN(size - done, PIECE_SIZE);
		r = drain(compressor, Z_NO_FLUSH);
	}
	return r;
}

int gzip_write(struct families *families, text_sink *sink, void *data)
{
	struct compressor compressor = { .sink = sink, .data = data };

	/* The fastest level, since the time is taken from the node's jobs. */
	if (deflateInit2(&compressor.stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
	                 MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		return pc_fail_no_memory();
	int r = families_write(families, compress_text, &compressor);
	if (r == 0)
		r = drain(&compressor, Z_FINISH);
	deflateEnd(&compressor.stream);
	return r;
}
