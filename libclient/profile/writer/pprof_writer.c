/*
 * Messages that follow one another in a file are read as one, with their lists joined. So each
 * string, function, location and sample is written as a profile of its own, when it first comes up.
 */
#include "libclient/profile/writer/pprof_writer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "libclient/profile/id_table.h"
#include "libclient/profile/writer/comments.h"
#include "libclient/profile/writer/symbols.h"
#include "pprof.pb-c.h"
#include "proto/text.h"

#define FRAGMENT(...)                                                                     \
	(&(Pc__Pprof__Profile){ PROTOBUF_C_MESSAGE_INIT(&pc__pprof__profile__descriptor), \
	                        __VA_ARGS__ })

enum {
	OFFSET_OF_CUT = 1, /* in unknown code, which otherwise has only 0 */
};

/* A mapped file. */
struct dso {
	uint64_t id; /* 0 until a frame is in it */
	char *path;
	struct pc_symbols symbols;
};

struct writer {
	ProtobufCBuffer buffer;
	gzFile stream;
	bool is_out_of_memory; /* writing goes on, and fails at the end */
	const struct pc_profile_data *data;
	struct pc_id_table strings, functions, locations;
	struct dso *dsos; /* one for each file of the data, and then one for unknown code */
	uint64_t n_mappings;
};

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes)
{
	gzfwrite(bytes, 1, size, ((struct writer *)buffer)->stream);
}

static void put(struct writer *writer, const Pc__Pprof__Profile *fragment)
{
	pc__pprof__profile__pack_to_buffer(fragment, &writer->buffer);
}

/* Numbers keys from 1, and returns whether this one is new. */
static bool intern(struct writer *writer, struct pc_id_table *table, const void *key, size_t size,
                   uint64_t *ret)
{
	size_t id = 0;

	int r = pc_id_table_add(table, key, size, &id);
	writer->is_out_of_memory |= r < 0;
	*ret = id + 1;
	return r > 0;
}

/* The format's strings must be UTF-8. */
static void put_string(struct writer *writer, const char *text)
{
	size_t size = 4 * strlen(text) + 1;
	PC_AUTO(free) char *valid = malloc(size);

	writer->is_out_of_memory |= !valid;
	if (!valid)
		return;
	pc_text_escape(text, PC_ESCAPE_INVALID, valid, size);
	put(writer, FRAGMENT(.n_strings = 1, .strings = &valid));
}

static int64_t string_of(struct writer *writer, const char *text)
{
	uint64_t number;

	if (intern(writer, &writer->strings, text, strlen(text), &number))
		put_string(writer, text);
	return (int64_t)number - 1;
}

static void put_comment(void *writer, struct phrase text)
{
	int64_t comment = string_of(writer, text.text);

	put(writer, FRAGMENT(.n_comments = 1, .comments = &comment));
}

/* For the caller to free. */
static char *plain_path(const char *path)
{
	static const char deleted[] = " (deleted)";
	size_t length = strlen(path);

	if (length > strlen(deleted) && strcmp(path + length - strlen(deleted), deleted) == 0)
		length -= strlen(deleted);
	bool is_anonymous = !length || (length == 6 && memcmp(path, "//anon", length) == 0);
	return is_anonymous ? strdup("[anon]") : strndup(path, length);
}

static void open_dso(struct writer *writer, struct dso *dso, const struct pc_mapped_file *file)
{
	Pc__Pprof__Mapping mapping = PC__PPROF__MAPPING__INIT;

	dso->id = ++writer->n_mappings;
	dso->path = plain_path(file->path);
	writer->is_out_of_memory |= !dso->path;
	if (!dso->path)
		return;

	int r = *dso->path == '/'
	                ? pc_symbols_load(&dso->symbols, dso->path, file->inode, file->mapped_ns)
	                : 0;
	writer->is_out_of_memory |= r == -ENOMEM;
	if (r == -ESTALE)
		put_comment(writer,
		            phrase("%s has gone or changed since it ran, so it shows as offsets",
		                   pc_quote(dso->path).text));

	mapping.id = dso->id;
	mapping.limit = INT64_MAX;
	mapping.path = string_of(writer, dso->path);
	mapping.has_functions = true;
	put(writer, FRAGMENT(.n_mappings = 1, .mappings = (Pc__Pprof__Mapping *[]){ &mapping }));
}

static const struct dso *dso_of(struct writer *writer, size_t file)
{
	const struct pc_profile_data *data = writer->data;
	struct dso *dso = &writer->dsos[MIN(file, data->n_files)];

	if (file < data->n_files && !dso->id)
		open_dso(writer, dso, &data->files[file]);
	return dso;
}

static uint64_t function_of(struct writer *writer, const struct dso *dso, uint64_t offset)
{
	const struct pc_symbol *symbol = pc_symbols_find(&dso->symbols, offset);
	uint64_t key[] = { dso->id, symbol ? symbol->offset : offset };
	Pc__Pprof__Function function = PC__PPROF__FUNCTION__INIT;

	if (!intern(writer, &writer->functions, key, sizeof(key), &function.id))
		return function.id;

	if (symbol) {
		/* A version, as in memcpy@@GLIBC_2.14, is no part of the name. */
		PC_AUTO(free) char *plain = strndup(symbol->name, strcspn(symbol->name, "@"));
		PC_AUTO(free) char *readable = plain ? pc_demangle(plain) : NULL;

		writer->is_out_of_memory |= !readable;
		if (!readable)
			return function.id;
		function.symbol = string_of(writer, plain);
		function.name = string_of(writer, readable);
	} else {
		function.name = string_of(
			writer, dso->path
					? phrase("%s+0x%" PRIx64, basename(dso->path), offset).text
				: offset == OFFSET_OF_CUT ? PC_CUT_SHORT
							  : "[unknown]");
	}
	put(writer,
	    FRAGMENT(.n_functions = 1, .functions = (Pc__Pprof__Function *[]){ &function }));
	return function.id;
}

static uint64_t location_at(struct writer *writer, const struct dso *dso, uint64_t offset)
{
	uint64_t key[] = { dso->id, offset };
	Pc__Pprof__Location location = PC__PPROF__LOCATION__INIT;
	Pc__Pprof__Line line = PC__PPROF__LINE__INIT, *lines = &line;

	if (!intern(writer, &writer->locations, key, sizeof(key), &location.id))
		return location.id;
	line.function = function_of(writer, dso, key[1]);
	location.mapping = dso->id;
	location.address = key[1];
	location.n_lines = 1;
	location.lines = &lines;
	put(writer,
	    FRAGMENT(.n_locations = 1, .locations = (Pc__Pprof__Location *[]){ &location }));
	return location.id;
}

static uint64_t location_of(struct writer *writer, struct pc_frame frame)
{
	const struct dso *dso = dso_of(writer, frame.file);

	return location_at(writer, dso, dso->id ? frame.offset : 0);
}

static void put_sample(struct writer *writer, const struct pc_stack *stack)
{
	const struct pc_profile_data *data = writer->data;
	const struct pc_sampled_thread *thread =
		stack->thread < data->n_threads ? &data->threads[stack->thread] : NULL;
	Pc__Pprof__Label name = PC__PPROF__LABEL__INIT, pid = name, tid = name;
	Pc__Pprof__Label *labels[] = { &name, &pid, &tid };
	Pc__Pprof__Sample sample = PC__PPROF__SAMPLE__INIT;
	int64_t values[] = { (int64_t)stack->samples, (int64_t)stack->weight };
	uint64_t locations[PC_STACK_DEPTH_MAX + 1];

	sample.n_locations = MIN(stack->n_frames, PC_STACK_DEPTH_MAX);
	for (size_t i = 0; i < sample.n_locations; i++)
		locations[i] = location_of(writer, stack->frames[i]);
	if (stack->cut)
		locations[sample.n_locations++] =
			location_at(writer, dso_of(writer, SIZE_MAX), OFFSET_OF_CUT);

	name.key = string_of(writer, "thread");
	name.text = string_of(writer, thread ? thread->name : "[later threads]");
	pid.key = string_of(writer, "pid");
	pid.number = thread ? thread->pid : 0;
	tid.key = string_of(writer, "tid");
	tid.number = thread ? thread->tid : 0;

	sample.locations = locations;
	sample.n_values = PC_LENGTH(values);
	sample.values = values;
	sample.n_labels = thread ? PC_LENGTH(labels) : 1;
	sample.labels = labels;
	put(writer, FRAGMENT(.n_samples = 1, .samples = (Pc__Pprof__Sample *[]){ &sample }));
}

static void put_header(struct writer *writer)
{
	const struct pc_profile_data *data = writer->data;
	Pc__Pprof__ValueType samples = PC__PPROF__VALUE_TYPE__INIT, weight = samples;

	string_of(writer, "");
	samples.type = string_of(writer, "samples");
	samples.unit = string_of(writer, "count");
	weight.type = string_of(writer, data->event);
	weight.unit = string_of(writer, data->is_clock ? "nanoseconds" : "count");
	put(writer, FRAGMENT(.n_sample_types = 2,
	                     .sample_types = (Pc__Pprof__ValueType *[]){ &samples, &weight },
	                     .time_ns = (int64_t)(pc_date_ns() - data->elapsed_ns),
	                     .duration_ns = (int64_t)data->elapsed_ns));
	pc_profile_comments(data, put_comment, writer);
}

static void writer_clear_at_exit(struct writer *writer)
{
	for (size_t i = 0; writer->dsos && i < writer->data->n_files; i++) {
		pc_symbols_clear(&writer->dsos[i].symbols);
		free(writer->dsos[i].path);
	}
	free(writer->dsos);
	pc_id_table_clear(&writer->strings);
	pc_id_table_clear(&writer->functions);
	pc_id_table_clear(&writer->locations);
}

int pc_pprof_write(FILE *file, const void *data)
{
	PC_AUTO(writer_clear) struct writer writer = { .buffer = { append }, .data = data };
	PC_AUTO(close) int fd = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);

	if (fd < 0)
		return pc_errno();
	writer.dsos = calloc(writer.data->n_files + 1, sizeof(*writer.dsos));
	if (!writer.dsos || !(writer.stream = gzdopen(fd, "wb")))
		return -ENOMEM;
	pc_move_fd(&fd);

	put_header(&writer);
	for (size_t i = 0; !writer.is_out_of_memory && i < writer.data->n_stacks; i++)
		put_sample(&writer, &writer.data->stacks[i]);

	int error;
	gzerror(writer.stream, &error);
	int closed = gzclose(writer.stream);
	if (writer.is_out_of_memory || error == Z_MEM_ERROR)
		return -ENOMEM;
	return error || closed != Z_OK ? pc_errno() : 0;
}
