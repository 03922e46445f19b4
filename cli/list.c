

#include "cli/output/csv.h"
#include "cli/output/human.h"
#include "cli/output/table.h"
#include "cli/verbs.h"
#include "libclient/results/document.h"
#include "libclient/results/fields.h"

static json_t *describe(const Pcd__Session *session)
{

	return json_pack("{sI ss sI so so ss sI sb so* sb}", "session", (json_int_t)session->id,
	                 "name", session->name, "uid", (json_int_t)session->uid, "user",
	                 pc_json_text(human_user(session->uid).text), "target",
	                 pc_json_target(session->target), "events", session->events, "elapsed_ns",
	                 (json_int_t)session->elapsed_ns, "ended", session->ended, "expires_in_ns",
	                 session->ended ? json_integer((json_int_t)session->expires_in_ns) : NULL,
	                 "regions", session->role == PCD__START_REQUEST__ROLE__REGIONS);
}

static void print_table(const json_t *sessions)
{
	AUTO_TABLE *table = table_new(">ID,NAME,USER,TARGET,>ELAPSED,STATE,EVENTS");

	for (size_t i = 0; i < json_array_size(sessions); i++) {
		const json_t *session = json_array_get(sessions, i);
		struct phrase ended = phrase("ended, kept %.0f s more",
		                             number_field(session, "expires_in_ns") / 1e9);

		TABLE_ADD(table, phrase("%lld", integer_field(session, "session")).text,
		          text_field(session, "name"), text_field(session, "user"),
		          phrase("%s%s",
		                 json_is_true(json_object_get(session, "regions")) ? "regions of "
		                                                                   : "",
		                 human_target(json_object_get(session, "target")).text)
		                  .text,
		          human_duration(number_field(session, "elapsed_ns")).text,
		          json_is_true(json_object_get(session, "ended")) ? ended.text : "counting",
		          text_field(session, "events"));
	}
	table_print(table, stdout);
	if (!json_array_size(sessions))
		say("you have no session; begin one with 'pcctl start'");
}

static void print_csv(const json_t *sessions)
{
	for (size_t i = 0; i < json_array_size(sessions); i++) {
		json_t *session = json_array_get(sessions, i);

		json_object_set_new(
			session, "target",
			pc_json_text(human_target(json_object_get(session, "target")).text));
	}
	csv_table(stdout,
	          "session,name,uid,user,target,events,elapsed_ns,ended,expires_in_ns,regions",
	          sessions);
}

int verb_list(const struct options *options)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
	Pcd__ListRequest list = PCD__LIST_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	request.kind_case = PCD__REQUEST__KIND_LIST;
	request.list = &list;
	int r = pc_channel_call(&channel, &request, PCD__REPLY__KIND_SESSIONS, &reply, NULL);
	if (r < 0)
		return r;

	json_t *sessions = json_array();
	json_auto_t *document =
		json_pack("{si so}", "version", PC_DOCUMENT_VERSION, "sessions", sessions);
	for (size_t i = 0; i < reply->sessions->n_sessions; i++)
		json_array_append_new(sessions, describe(reply->sessions->sessions[i]));

	if (options->format == FORMAT_JSON)
		output_json(&(struct output){ .stream = stdout }, document);
	else if (options->format == FORMAT_CSV)
		print_csv(sessions);
	else
		print_table(sessions);
	return 0;
}
