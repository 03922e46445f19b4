#include "daemon/opener/user_namespace.h"

#include <fcntl.h>

#include "daemon/opener/ownership.h"
#include "daemon/opener/privilege.h"

enum {
	GENERATIONS_MAX = 16,
	TEXT_SIZE = 1024, /* has all that is asked of these files */
};

static bool read_entry(int task, const char *entry, char text[static TEXT_SIZE])
{
	PC_AUTO(close) int fd = openat(task, entry, O_RDONLY | O_CLOEXEC);
	ssize_t size = read(fd, text, TEXT_SIZE - 1);

	text[size > 0 ? size : 0] = '\0';
	return size > 0;
}

static bool descends_from(pid_t pid, pid_t ancestor)
{
	char status[TEXT_SIZE];

	for (int generation = 0; pid != ancestor && generation < GENERATIONS_MAX; generation++) {
		PC_AUTO(close) int task = ownership_open_proc(pid, pid, ".");
		const char *line =
			read_entry(task, "status", status) ? strstr(status, "\nPPid:") : NULL;

		if (!line)
			return false;
		pid = (pid_t)strtol(line + strlen("\nPPid:"), NULL, 10);
	}
	return pid == ancestor;
}

int user_namespace_check(const struct opener_request *request, int task, enum namespace_rule rule,
                         struct opener_reply *reply)
{
	pid_t client_pid = request->client.pid;
	char own_map[TEXT_SIZE], map[TEXT_SIZE];

	if (request->pid == client_pid || request->client.uid == 0)
		return 0;

	/* A client that has gone, or whose namespace has no map yet, is refused. */
	PC_AUTO(close) int client = ownership_open_proc(client_pid, client_pid, ".");
	if (read_entry(client, "uid_map", own_map) &&
	    (!privilege_is_namespaced(client) ||
	     (read_entry(task, "uid_map", map) && strcmp(map, own_map) == 0 &&
	      (rule == ANY_PROCESS || descends_from(request->pid, client_pid)))))
		return 0;
	return opener_refuse(reply, REFUSED_OTHER_NAMESPACE);
}
