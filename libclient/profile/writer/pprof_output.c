#include "libclient/profile/writer/pprof_output.h"

#include <fcntl.h>
#include <string.h>

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes)
{
	gzfwrite(bytes, 1, size, ((struct pc_pprof_output *)buffer)->stream);
}

int pc_pprof_open(struct pc_pprof_output *out, FILE *file)
{
	PC_AUTO(close) int fd = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);

	if (fd < 0)
		return pc_errno();
	*out = (struct pc_pprof_output){ .buffer = { append }, .stream = gzdopen(fd, "wb") };
	if (!out->stream)
		return -ENOMEM;
	pc_move_fd(&fd);
	pc_pprof_string(out, "");
	return 0;
}

int pc_pprof_close(struct pc_pprof_output *out)
{
	int error;

	pc_id_table_clear(&out->strings);
	gzerror(out->stream, &error);
	int closed = gzclose(out->stream);
	if (out->is_out_of_memory || error == Z_MEM_ERROR)
		return -ENOMEM;
	return error || closed != Z_OK ? pc_errno() : 0;
}

bool pc_pprof_intern(struct pc_pprof_output *out, struct pc_id_table *table, const void *key,
                     size_t size, uint64_t *ret)
{
	size_t id = 0;

	int r = pc_id_table_add(table, key, size, &id);
	out->is_out_of_memory |= r < 0;
	*ret = id + 1;
	return r > 0;
}

/* The format's strings must be UTF-8. */
static void put_string(struct pc_pprof_output *out, const char *text)
{
	size_t size = 4 * strlen(text) + 1;
	PC_AUTO(free) char *valid = malloc(size);

	out->is_out_of_memory |= !valid;
	if (!valid)
		return;
	pc_text_escape(text, PC_ESCAPE_INVALID, valid, size);
	PC_PPROF_PUT(out, .n_strings = 1, .strings = &valid);
}

int64_t pc_pprof_string(struct pc_pprof_output *out, const char *text)
{
	uint64_t number = 1;

	if (text && pc_pprof_intern(out, &out->strings, text, strlen(text), &number))
		put_string(out, text);
	return (int64_t)number - 1;
}

void pc_pprof_comment(void *out, struct phrase text)
{
	int64_t comment = pc_pprof_string(out, text.text);

	PC_PPROF_PUT((struct pc_pprof_output *)out, .n_comments = 1, .comments = &comment);
}
