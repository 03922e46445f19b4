#include "cli/stat/destination.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "proto/error.h"
#include "proto/text.h"

static int open_file(const struct options *options, struct destination *destination)
{
	const struct format *format = destination->output.format = output_path_format(options);
	struct output_path *file = &destination->file;

	int r = output_path_choose(options->output_path, "pc-report",
	                           phrase(".%s", format->name).text, file);
	if (r != 0)
		return r;
	if (options->appends && file->shared.wanted)
		return pc_fail(-EINVAL,
		               "with --append, each rank needs its own file; put %%r in the name");
	if (!(destination->output.stream = fopen(file->path, "ae")))
		return pc_fail(-EIO, "cannot write %s: %m", pc_quote(file->path).text);
	return 0;
}

static int open_descriptor(int fd, struct destination *destination)
{
	PC_AUTO(close) int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	if (copy < 0 || !(destination->output.stream = fdopen(copy, "w")))
		return pc_fail(-EIO,
		               "descriptor %d is not open for writing; open it, as with %d>FILE",
		               fd, fd);
	pc_move_fd(&copy);
	return 0;
}

int destination_open(const struct options *options, struct destination *destination)
{
	destination->perf.separator = options->separator;
	destination->perf.cgroup = options->session.cgroup;
	destination->perf.has_variance = options->repeats > 1;
	destination->output = options_output(options, stderr);
	destination->output.perf = &destination->perf;
	if (options->output_path)
		return open_file(options, destination);
	return options->log_fd && options->log_fd != STDERR_FILENO
	               ? open_descriptor((int)options->log_fd, destination)
	               : 0;
}

void destination_begin(const struct options *options, struct destination *destination)
{
	struct output *output = &destination->output;
	struct stat status;

	if (!destination->file.path || destination->has_begun)
		return;
	destination->has_begun = true;

	/* A pipe just declines. */
	if (!options->appends && ftruncate(fileno(output->stream), 0) < 0 && errno != EINVAL)
		say("cannot empty %s: %m", destination->file.path);
	output->continues_file =
		options->appends && fstat(fileno(output->stream), &status) == 0 && status.st_size;

	/* Parsers of perf's files skip these two lines, some of them by number. */
	if (format_is_perfs(output->format))
		fprintf(output->stream, "# started on %s\n", ctime(&(time_t){ time(NULL) }));
	else if (output->continues_file && output->format == &format_table)
		fputc('\n', output->stream);
	fflush(output->stream);
}

void destination_close(struct destination *destination)
{
	FILE *stream = destination->output.stream;

	if (destination->output.n_written)
		output_path_settle(&destination->file);
	output_path_clear(&destination->file);
	if (stream && stream != stderr)
		fclose(stream);
	pc_arena_clear(&destination->perf.arena);
}
