#include "libclient/profile/writer/perf_map.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum {
	SIZE_MAX_MIB = 256,
	FUNCTIONS_MAX = 4000000,
	NAME_MAX_BYTES = 4096,
};

/* The clocks of files and of processes both go in steps. */
#define SLACK_NS PC_NS_PER_S

struct process {
	struct phrase map_path;
	uid_t owner;
	uint64_t began_ns;
};

/* The number that is so many words after the last ')', which ends the process's name. */
static uint64_t stat_field(const char *line, int number)
{
	const char *at = strrchr(line, ')');

	while (at && number--)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : 0;
}

/* The pid that the process knows itself by. Returns 0 if it has ended, or -ENOMEM. */
static pid_t read_status(pid_t pid, uid_t *owner)
{
	PC_AUTO(fclose) FILE *status = fopen(phrase("/proc/%d/status", pid).text, "re");
	char line[512];

	if (!status)
		return errno == ENOMEM ? -ENOMEM : 0;
	while (fgets(line, sizeof(line), status)) {
		const char *last = strrchr(line, '\t');

		if (strncmp(line, "State:\tZ", 8) == 0)
			break;
		if (last && strncmp(line, "Uid:", 4) == 0)
			*owner = (uid_t)strtoul(last, NULL, 10);
		if (last && strncmp(line, "NSpid:", 6) == 0)
			return (pid_t)strtol(last, NULL, 10);
	}
	return 0;
}

/* One that still runs may have a /tmp and a pid of its own. Returns 0 or -ENOMEM. */
static int look_at_running(pid_t pid, struct process *process)
{
	enum {
		START_TIME = 20
	};
	uid_t owner = process->owner;
	pid_t own_pid = read_status(pid, &owner);
	struct timespec uptime;
	char line[1024];

	int r = own_pid > 0 ? pc_read_line(line, sizeof(line), "/proc/%d/stat", pid) : own_pid;
	if (r < 0 || !own_pid)
		return r == -ENOMEM ? r : 0;
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	process->began_ns = pc_date_ns() - pc_timespec_ns(uptime) +
	                    stat_field(line, START_TIME) * (PC_NS_PER_S / sysconf(_SC_CLK_TCK));
	process->map_path = phrase("/proc/%d/root/tmp/perf-%d.map", pid, own_pid);
	if (process->owner == 0)
		process->owner = owner;
	return 0;
}

/* Anyone may have put anything in /tmp. NULL if the file will do. */
static const char *fault_of(const struct stat *file, const struct process *process)
{
	if (!S_ISREG(file->st_mode))
		return "is not a regular file";
	if (file->st_uid != geteuid() && file->st_uid != process->owner)
		return "belongs to another user";
	if (pc_timespec_ns(file->st_mtim) + SLACK_NS < process->began_ns)
		return "is older than the process";
	return file->st_size > (off_t)SIZE_MAX_MIB << 20 ? "is larger than 256 MiB" : NULL;
}

static bool take_hex(char **at, uint64_t *ret)
{
	*at += strspn(*at, " \t");
	if (!isxdigit((unsigned char)**at))
		return false;
	*ret = strtoull(*at, at, 16);
	return isblank((unsigned char)**at);
}

/* A line of any other form is passed over. */
static bool add_line(struct pc_perf_map *map, char *line)
{
	uint64_t start, size;

	if (!take_hex(&line, &start) || !take_hex(&line, &size))
		return true;
	char *name = pc_text_trim(line);
	name[strnlen(name, NAME_MAX_BYTES)] = '\0';
	return !*name || pc_ranges_add(&map->functions,
	                               (struct pc_range){ start, start + size, .name = name });
}

/* It takes no more than the size that was checked, though the process may write on. */
static int read_functions(struct pc_perf_map *map, int fd, size_t size, const char **fault)
{
	size_t length = 0;

	if (!(map->text = malloc(size + 1)))
		return -ENOMEM;
	for (ssize_t got; (got = read(fd, map->text + length, size - length)) > 0;)
		length += (size_t)got;
	map->text[length] = '\0';

	size_t mark = strncmp(map->text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
	for (char *line = map->text + mark, *end; line < map->text + length; line = end + 1) {
		*(end = line + strcspn(line, "\r\n")) = '\0';
		if (!add_line(map, line))
			return -ENOMEM;
		if (map->functions.count > FUNCTIONS_MAX) {
			*fault = "has over 4 million lines";
			return 0;
		}
	}
	if (!map->functions.count)
		*fault = "has no line of the form START SIZE NAME";
	return pc_ranges_index(&map->functions) ? 0 : -ENOMEM;
}

int pc_perf_map_load(struct pc_perf_map *map, pid_t pid, uint64_t began_ns)
{
	struct process process = { phrase("/tmp/perf-%d.map", pid), geteuid(), began_ns };
	const char *fault = NULL;
	struct stat file;

	int r = look_at_running(pid, &process);
	if (r < 0)
		return r;
	PC_AUTO(close)
	int fd = open(process.map_path.text,
	              O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);

	if (fd < 0 || fstat(fd, &file) < 0)
		fault = errno == ENOENT ? "does not exist; have the runtime write it, as with node "
		                          "--perf-basic-prof, or java "
		                          "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
		        : errno == ELOOP ? "is a symbolic link"
		                         : "cannot be read";
	else if (!(fault = fault_of(&file, &process)))
		r = read_functions(map, fd, (size_t)file.st_size, &fault);
	if (fault)
		map->problem = phrase("the JIT code of process %d has no names, as /tmp/%s %s", pid,
		                      basename(process.map_path.text), fault);
	return r;
}

void pc_perf_map_clear(struct pc_perf_map *map)
{
	free(PC_MOVE(map->text));
	pc_ranges_clear(&map->functions);
}
