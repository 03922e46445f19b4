/* The parts of a pc_session that are private to the library and pcctl. */
#pragma once

#include "libclient/requests/read.h"
#include "libclient/requests/sessions.h"

struct pc_session {
	struct pc_channel channel;
	struct pc_arena arena;
	struct pc_session_info info; /* as it was when started or found */
	pid_t stopped_by;   /* the process in which freeing the handle stops the session, or 0 */
	bool has_interval;  /* an interval reading has been taken */
	bool has_no_tables; /* as of its last reading, so far as the daemon has said */
};

PC_DEFINE_AUTO(struct pc_session *, pc_session_free)

/* A program built against a later header may pass more options, so long as it uses none of them. */
int pc_check_size(const void *options, size_t size, size_t known_size, const char *type);

/* pc_session_start() with what only pcctl may ask for. */
int pc_session_start_privately(const struct pc_start *start, struct pc_session **ret);

/* pc_session_find() for a session that another process has started. */
int pc_session_find_issued(struct pc_issued_id issued, struct pc_session **ret);

static inline struct pc_issued_id pc_session_issued_id(const struct pc_session *session)
{
	return (struct pc_issued_id){ session->info.id, session->channel.epoch };
}
