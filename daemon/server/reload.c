#include "daemon/server/reload.h"

#include <signal.h>
#include <string.h>

#include "daemon/counting/mux.h"
#include "daemon/log.h"
#include "daemon/loop.h"
#include "daemon/server/connection.h"
#include "daemon/server/health.h"
#include "daemon/sessions/counter_overlap.h"
#include "daemon/watches/watch_list.h"
#include "proto/error.h"
#include "proto/passing.h"
#include "proto/text.h"

struct answer {
	int error;
	char message[PC_MESSAGE_SIZE];
	struct config config;
};

static struct event *hangup, *answered;
static const char *config_path;

int config_loader_run(int socket, const struct identity *user, const char *path, bool is_optional)
{
	static struct answer answer;
	char now;

	int r = privilege_drop_all(user);
	if (r == 0 && access(path, R_OK) < 0 && errno == EACCES)
		log_line(LOG_WARNING, "only root can read %s, so it cannot be reloaded",
		         pc_quote(path).text);

	while (r == 0 && pc_receive(socket, &now, sizeof(now), NULL) > 0) {
		answer.config = config_defaults();
		answer.error = config_load(path, &answer.config);
		if (answer.error == -ENOENT && is_optional)
			answer.error = 0;
		snprintf(answer.message, sizeof(answer.message), "%s", pc_error_message());
		pc_send(socket, &answer, sizeof(answer), NULL);
	}
	return r;
}

static int adopt(struct config *draft)
{
	if (strcmp(draft->presets, config.presets) != 0)
		log_line(LOG_WARNING, "the new 'presets' apply only once pcd is restarted");
	memcpy(draft->presets, config.presets, sizeof(draft->presets));

	/* First, because the budget decides which of a watch's groups could run. */
	mux_set_budget((unsigned)draft->shared_counters);
	int r = watch_list_adopt(draft, config_path);
	config_generation += r == 0;
	mux_set_budget((unsigned)config.shared_counters);
	overlaps_review();
	connections_renew_grants();
	return r;
}

static void conclude(int result)
{
	health.reload_failed = result < 0;
	if (result < 0)
		log_line(LOG_ERR, "%s; the old configuration stays in force", pc_error_message());
	else
		log_line(LOG_INFO, "reloaded %s", pc_quote(config_path).text);
}

static void on_answer(int config_loader, short what, void *data)
{
	PC_AUTO(free) struct answer *answer = malloc(sizeof(*answer));

	(void)what, (void)data;
	if (!answer ||
	    pc_receive(config_loader, answer, sizeof(*answer), NULL) != sizeof(*answer)) {
		event_del(answered);
		return;
	}
	conclude(answer->error ? pc_fail(answer->error, "%s", answer->message)
	                       : adopt(&answer->config));
}

static void on_hangup(int signal, short what, void *data)
{
	(void)signal, (void)what, (void)data;
	ssize_t sent = pc_send(event_get_fd(answered), "", 1, NULL);

	/* A full socket means that the config loader has been asked often enough already. */
	if (sent < 0 && sent != -EAGAIN)
		conclude(pc_fail(-EIO,
		                 "the process that reads the configuration has died; restart pcd"));
}

int reload_start(int config_loader, const char *path)
{
	config_path = path;
	evutil_make_socket_nonblocking(config_loader);
	answered = loop_watch(config_loader, on_answer, NULL);
	hangup = evsignal_new(loop, SIGHUP, on_hangup, NULL);
	return answered && hangup && event_add(hangup, NULL) == 0 ? 0 : pc_fail_no_memory();
}

void reload_stop(void)
{
	loop_forget(PC_MOVE(hangup));
	loop_forget(PC_MOVE(answered));
}
