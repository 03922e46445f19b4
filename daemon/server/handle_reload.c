/* A reload may take long, so its outcome comes through a pipe, and the reply does not wait. */
#include "daemon/counting/opener_client.h"
#include "daemon/server/handlers.h"
#include "daemon/server/reload.h"
#include "proto/error.h"

int handle_reload(struct call *call)
{
	/* An unprivileged daemon serves only the user who started it. */
	if (call->peer->client.uid != 0 && opener_is_privileged())
		return pc_fail(-EACCES, "only root may reload pcd's configuration");

	int r = call_expect_fds(call);
	int outcome = r < 0 ? r : reload_request();
	if (outcome < 0)
		return outcome;
	call->fds.fd[call->fds.count++] = outcome;
	call->reply.kind_case = PCD__REPLY__KIND_RELOAD;
	call->reply.reload = call_message(call, &pcd__reload__descriptor);
	return 0;
}
