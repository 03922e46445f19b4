#include "libclient/requests/pause_watches.h"

#include "libclient/requests/wire.h"

int pc_request_pause_watches(struct pc_channel *channel, bool resume, const char *job,
                             struct pc_arena *arena, const char **ret_job)
{
	Pcd__PauseWatchesRequest pause = PCD__PAUSE_WATCHES_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;

	pause.resume = resume;
	pause.job = pc_wire_text(job);
	request.kind_case = PCD__REQUEST__KIND_PAUSE_WATCHES;
	request.pause_watches = &pause;

	int r = pc_channel_call(channel, &request, PCD__REPLY__KIND_WATCHES, &reply, NULL);
	if (r != 0)
		return r;
	*ret_job = pc_arena_text(arena, reply->watches->job);
	return pc_arena_check(arena);
}
