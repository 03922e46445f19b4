#include <inttypes.h>

#include "cli/output/human.h"
#include "cli/output/table.h"
#include "cli/read_session.h"
#include "cli/verbs.h"

static void print_table(const void *data)
{
	const struct pc_session_infos *sessions = data;
	AUTO_TABLE *table = table_new(">ID,NAME,USER,TARGET,>ELAPSED,STATE,EVENTS");

	PC_FOR_EACH (session, *sessions) {
		struct phrase ended =
			phrase("ended, kept %.0f s more", (double)session->expires_in_ns / 1e9);
		struct phrase target =
			phrase("%s%s", session->role == PC_ROLE_REGIONS ? "regions of " : "",
		               human_target(&session->target).text);

		TABLE_ADD(table, phrase("%" PRIu64, session->id).text, session->name,
		          human_user(session->uid).text, target.text,
		          human_duration((double)session->elapsed_ns).text,
		          session->has_ended ? ended.text : "counting", session->events);
	}
	table_print(table, stdout);
	if (!sessions->size)
		say("you have no session; begin one with 'pcctl start'");
}

static struct field describe(struct pc_arena *arena, const struct pc_session_info *session)
{
	return RECORD_OF(arena, NULL, field_integer("session", (int64_t)session->id),
	                 field_text("name", session->name), field_integer("uid", session->uid),
	                 field_text("user", pc_arena_text(arena, human_user(session->uid).text)),
	                 field_target("target", &session->target),
	                 field_text("events", session->events),
	                 field_integer("elapsed_ns", (int64_t)session->elapsed_ns),
	                 field_boolean("ended", session->has_ended),
	                 field_if(session->has_ended,
	                          field_integer("expires_in_ns", (int64_t)session->expires_in_ns)),
	                 field_boolean("regions", session->role == PC_ROLE_REGIONS));
}

int verb_list(const struct options *options)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	struct pc_session_infos sessions;
	struct listing listing = {
		&arena, field_list("sessions"),
		"session,name,uid,user,target,events,elapsed_ns,ended,expires_in_ns,regions",
		print_table, &sessions
	};

	int r = list_sessions(&channel, &arena, &sessions);
	if (r != 0)
		return r;
	PC_FOR_EACH (session, sessions)
		PC_APPEND(&arena, listing.root.fields, describe(&arena, session));
	return output_listing(options->format, &listing);
}
