/*
 * Messages that follow one another in a file are read as one, with their lists joined. So each
 * string, function, location and sample is written as a profile of its own, when it first comes up.
 */
#include "libclient/profile/pprof_writer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sys/param.h>
#include <zlib.h>

#include "libclient/fields.h"
#include "libclient/profile/symbols.h"
#include "pprof.pb-c.h"
#include "proto/bounds.h"

#define FRAGMENT(...)                                                                     \
	(&(Pc__Pprof__Profile){ PROTOBUF_C_MESSAGE_INIT(&pc__pprof__profile__descriptor), \
	                        __VA_ARGS__ })

/* A file that the daemon named, or an initial mapping. */
struct dso {
	uint64_t id; /* 0 until a frame is in it */
	char *path;
	struct pc_symbols symbols;
};

struct writer {
	ProtobufCBuffer buffer;
	gzFile stream;
	bool has_failed;
	struct pc_profile_source source;
	json_t *strings, *functions, *locations; /* each gives the number for a key */
	struct dso *dsos;                        /* by the file's number, then the initial maps */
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
static bool intern(struct writer *writer, json_t *numbers, const void *key, size_t size,
                   uint64_t *ret)
{
	if ((*ret = (uint64_t)json_integer_value(json_object_getn(numbers, key, size))))
		return false;
	*ret = json_object_size(numbers) + 1;
	writer->has_failed |= json_object_setn_new_nocheck(numbers, key, size,
	                                                   json_integer((json_int_t)*ret)) < 0;
	return true;
}

static int64_t string_of(struct writer *writer, const char *text)
{
	uint64_t number;

	if (intern(writer, writer->strings, text, strlen(text), &number)) {
		json_auto_t *valid = pc_json_text(text);

		put(writer,
		    FRAGMENT(.n_strings = 1, .strings = (char *[]){ (char *)text_of(valid) }));
	}
	return (int64_t)number - 1;
}

static void put_comment(struct writer *writer, struct phrase text)
{
	int64_t comment = string_of(writer, text.text);

	put(writer, FRAGMENT(.n_comments = 1, .comments = &comment));
}

static void open_dso(struct writer *writer, struct dso *dso, const char *path, size_t length,
                     uint64_t inode, uint64_t mapped_ns)
{
	static const char deleted[] = " (deleted)";
	Pc__Pprof__Mapping mapping = PC__PPROF__MAPPING__INIT;

	if (length > strlen(deleted) &&
	    memcmp(path + length - strlen(deleted), deleted, strlen(deleted)) == 0)
		length -= strlen(deleted);
	bool is_anonymous = !length || (length == 6 && memcmp(path, "//anon", length) == 0);
	dso->path = is_anonymous ? strdup("[anon]") : strndup(path, length);
	dso->id = ++writer->n_mappings;
	writer->has_failed |= !dso->path;
	if (!dso->path)
		return;

	if (*dso->path == '/' && !pc_symbols_load(&dso->symbols, dso->path, inode, mapped_ns))
		put_comment(writer,
		            phrase("%s has gone or changed since it ran, so it shows as offsets",
		                   pc_quote(dso->path).text));

	mapping.id = dso->id;
	mapping.limit = INT64_MAX;
	mapping.path = string_of(writer, dso->path);
	mapping.has_functions = true;
	put(writer, FRAGMENT(.n_mappings = 1, .mappings = (Pc__Pprof__Mapping *[]){ &mapping }));
}

/* Makes the offset one in the dso that it returns. */
static struct dso *dso_of(struct writer *writer, uint64_t file, uint64_t *offset)
{
	const Pcd__Profile *data = writer->source.data;
	const struct pc_initial_maps *maps = writer->source.initial_maps;
	const struct pc_mapping *initial =
		file == PC_FILE_EARLIER ? pc_initial_maps_find(maps, *offset) : NULL;
	struct dso *dso = writer->dsos;

	if (initial) {
		dso += PC_FILE_FIRST + data->n_files + (size_t)(initial - maps->mappings);
		*offset += initial->offset - initial->start;
		if (!dso->id)
			open_dso(writer, dso, initial->path, strlen(initial->path), initial->inode,
			         maps->read_ns);
	} else if (file - PC_FILE_FIRST < data->n_files) {
		const Pcd__MappedFile *mapped = data->files[file - PC_FILE_FIRST];

		dso += file;
		if (!dso->id)
			open_dso(writer, dso, (const char *)mapped->path.data, mapped->path.len,
			         mapped->inode, mapped->mapped_ns);
	}
	return dso;
}

static uint64_t function_of(struct writer *writer, const struct dso *dso, uint64_t offset)
{
	const struct pc_symbol *symbol = pc_symbols_find(&dso->symbols, offset);
	uint64_t key[] = { dso->id, symbol ? symbol->offset : offset };
	Pc__Pprof__Function function = PC__PPROF__FUNCTION__INIT;

	if (!intern(writer, writer->functions, key, sizeof(key), &function.id))
		return function.id;

	if (symbol) {
		/* A version, as in memcpy@@GLIBC_2.14, is no part of the name. */
		PC_AUTO(free) char *plain = strndup(symbol->name, strcspn(symbol->name, "@"));
		PC_AUTO(free) char *readable = plain ? pc_demangle(plain) : NULL;

		function.symbol = string_of(writer, plain ? plain : symbol->name);
		function.name = readable ? string_of(writer, readable) : function.symbol;
	} else {
		function.name = string_of(
			writer, dso->path
					? phrase("%s+0x%" PRIx64, basename(dso->path), offset).text
					: "[unknown]");
	}
	put(writer,
	    FRAGMENT(.n_functions = 1, .functions = (Pc__Pprof__Function *[]){ &function }));
	return function.id;
}

static uint64_t location_of(struct writer *writer, uint64_t file, uint64_t offset)
{
	const struct dso *dso = dso_of(writer, file, &offset);
	uint64_t key[] = { dso->id, dso->id ? offset : 0 };
	Pc__Pprof__Location location = PC__PPROF__LOCATION__INIT;
	Pc__Pprof__Line line = PC__PPROF__LINE__INIT, *lines = &line;

	if (!intern(writer, writer->locations, key, sizeof(key), &location.id))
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

static void put_sample(struct writer *writer, const Pcd__Stack *stack)
{
	const Pcd__Profile *data = writer->source.data;
	const Pcd__SampledThread *thread = stack->thread && stack->thread <= data->n_threads
	                                           ? data->threads[stack->thread - 1]
	                                           : NULL;
	Pc__Pprof__Label name = PC__PPROF__LABEL__INIT, pid = name, tid = name;
	Pc__Pprof__Label *labels[] = { &name, &pid, &tid };
	Pc__Pprof__Sample sample = PC__PPROF__SAMPLE__INIT;
	int64_t values[] = { (int64_t)stack->samples, (int64_t)stack->weight };
	uint64_t locations[PERF_MAX_STACK_DEPTH];

	sample.n_locations = MIN(stack->n_frames / 2, PC_LENGTH(locations));
	for (size_t i = 0; i < sample.n_locations; i++)
		locations[i] = location_of(writer, stack->frames[2 * i], stack->frames[2 * i + 1]);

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
	const Pcd__Profile *data = writer->source.data;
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

	put_comment(writer, phrase(PC_COMMENT_RATE "%u", data->rate));
	put_comment(writer, phrase(PC_COMMENT_LOST "%" PRIu64, data->lost + data->dropped));
	put_comment(writer, phrase(PC_COMMENT_THROTTLED "%" PRIu64, data->throttled));
	if (data->lost)
		put_comment(writer,
		            phrase("pcd fell behind, so shares may be off; lower the rate"));
	if (data->may_hide_losses)
		put_comment(writer,
		            phrase("a buffer was full at the end, so more may have been lost "
		                   "than is counted"));
	if (data->dropped)
		put_comment(writer,
		            phrase("the profile outgrew your quota of memory, so its newest "
		                   "stacks were lost"));
	if (data->hidden)
		put_comment(writer,
		            phrase("a setuid or unreadable program ran, and was not sampled"));
	if (data->may_miss_threads)
		put_comment(writer,
		            phrase("threads or children were born as sampling began, so some of "
		                   "their work may be missing"));
	if (data->was_cut_short)
		put_comment(writer,
		            phrase("sampling ended after %.3f s, when the threads outgrew your "
		                   "quota of memory; ask about 'memory' under [limits] in pcd.conf",
		                   (double)data->elapsed_ns / PC_NS_PER_S));
}

int pc_pprof_write(FILE *file, const void *source)
{
	json_auto_t *strings = json_object(), *functions = json_object(),
		    *locations = json_object();
	struct writer writer = { .buffer = { append },
		                 .source = *(const struct pc_profile_source *)source,
		                 .strings = strings,
		                 .functions = functions,
		                 .locations = locations };
	size_t n_dsos =
		PC_FILE_FIRST + writer.source.data->n_files + writer.source.initial_maps->count;
	PC_AUTO(free)
	struct dso *dsos = writer.dsos = calloc(n_dsos, sizeof(*dsos));
	PC_AUTO(close) int fd = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);

	if (!dsos || !(writer.stream = gzdopen(fd, "wb")))
		return pc_errno();
	pc_move_fd(&fd);

	put_header(&writer);
	for (size_t i = 0; i < writer.source.data->n_stacks; i++)
		put_sample(&writer, writer.source.data->stacks[i]);
	for (size_t i = 0; i < n_dsos; i++) {
		pc_symbols_clear(&dsos[i].symbols);
		free(dsos[i].path);
	}

	int error;
	gzerror(writer.stream, &error);
	if (gzclose(writer.stream) != Z_OK || error)
		return pc_errno();
	return writer.has_failed ? -ENOMEM : 0;
}
