#include <string.h>

#include "cli/analysis/measure.h"
#include "cli/auto_regions.h"
#include "cli/command.h"
#include "cli/output_path.h"
#include "cli/private_daemon.h"
#include "cli/verbs.h"
#include "libclient/support/file_names.h"
#include "libclient/support/job_environment.h"
#include "libclient/support/whole_file.h"
#include "proto/error.h"
#include "proto/text.h"

#define PREFIX "pc-analysis"

struct saving {
	const struct format *format;
	const struct pc_result *result;
};

static bool is_one_of_many(void)
{
	return pc_launched_rank() != PC_UNKNOWN && pc_launch_size() != 1;
}

/* The page is on the terminal already, so a file is for "report" unless its name says otherwise. */
static const struct format *format_of_file(const struct options *options, const char *name)
{
	const struct format *format = output_path_format(options);

	if (format != &format_table || strcasecmp(pc_path_extension(name), ".txt") == 0)
		return format;
	return strcasecmp(pc_path_extension(name), ".html") == 0 ? &format_html : &format_json;
}

static int write_result(FILE *stream, const void *data)
{
	const struct saving *saving = data;

	return output_result(&(struct output){ .stream = stream, .format = saving->format },
	                     saving->result);
}

static int save(const struct saving *saving, const char *name, struct output_path *file)
{
	int r = pc_write_whole(file->path, write_result, saving);

	if (r < 0)
		return pc_fail(r, "cannot write %s: %s", pc_quote(file->path).text, strerror(-r));
	output_path_settle(file);
	if (saving->format != &format_json || pc_launched_rank() > 0)
		return 0;
	if (is_one_of_many() && pc_names_folder(name))
		say("each rank saves a file in %s; see 'pcctl report %s'", name, name);
	else if (is_one_of_many())
		say("each rank saves a file such as %s; give all of them to 'pcctl report'",
		    file->path);
	else
		say("saved in %s; 'pcctl report --html' makes a web page of it", file->path);
	return 0;
}

/* A rank's own page says little, and a thousand of them would bury the program's output. */
static int show_and_save(const struct options *options, const struct saving *saving,
                         struct output_path *file)
{
	struct output terminal = options_output(options, stderr);

	int r = file->path ? save(saving, options->output_path ? options->output_path : file->path,
	                          file)
	                   : 0;
	if (r == 0 && is_one_of_many())
		return 0;
	if (r < 0)
		say("%s", pc_last_error());
	if (file->path)
		terminal.format = &format_table;
	int printed = output_result(&terminal, saving->result);
	return r < 0 ? EXIT_OWN_FAILURE : printed;
}

int verb_analyze(const struct options *options)
{
	const char *name = options->output_path ? options->output_path
	                   : is_one_of_many()   ? PREFIX ".json"
	                                        : NULL;
	PC_AUTO(output_path_clear) struct output_path file = { 0 };
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct saving saving = { name ? format_of_file(options, name) : NULL, NULL };
	struct pc_result *result = NULL;

	int r = options->regions ? auto_regions_check(options->regions) : 0;
	if (r == 0 && name)
		r = output_path_choose(name, PREFIX, phrase(".%s", saving.format->name).text,
		                       &file);
	if (r == 0 && name)
		r = pc_check_writable(file.path);
	if (r < 0)
		return r;

	pid_t private_daemon = private_daemon_start_if_none();
	int status =
		private_daemon < 0 ? private_daemon : analysis_measure(options, &arena, &result);
	if (private_daemon > 0)
		private_daemon_stop(private_daemon);
	if (!(saving.result = result))
		return status;
	r = show_and_save(options, &saving, &file);
	return r != 0 ? r : status;
}
