/*
 * Writes a profile with one sample at each offset, so that tests of names leave nothing to chance.
 * Usage: profile-offsets OUTPUT FILE PID OFFSET...; FILE may be //anon or [vdso].
 */
#include <sys/stat.h>

#include "libclient/profile/writer/pprof_writer.h"

int main(int argc, char **argv)
{
	if (argc < 5)
		return 2;
	size_t count = (size_t)argc - 4;
	PC_AUTO(free) struct pc_frame *frames = calloc(count, sizeof(*frames));
	PC_AUTO(free) struct pc_stack *stacks = calloc(count, sizeof(*stacks));
	PC_AUTO(fclose) FILE *output = fopen(argv[1], "we");
	pid_t pid = (pid_t)strtol(argv[3], NULL, 10);
	struct stat file = { 0 };

	stat(argv[2], &file);
	struct pc_profile_data data = {
		.event = "offsets",
		.n_files = 1,
		.files = &(struct pc_mapped_file){ argv[2], file.st_ino, pc_date_ns() },
		.n_threads = 1,
		.threads = &(struct pc_sampled_thread){ pid, pid, "thread" },
		.n_stacks = count,
		.stacks = stacks,
	};

	for (size_t i = 0; frames && stacks && i < count; i++) {
		frames[i].offset = strtoull(argv[4 + i], NULL, 0);
		stacks[i] = (struct pc_stack){
			.samples = 1, .weight = 1, .n_frames = 1, .frames = &frames[i]
		};
	}
	if (frames && stacks && output && pc_pprof_write(output, &data) == 0)
		return 0;
	fputs("profile-offsets: cannot write the profile\n", stderr);
	return 1;
}
