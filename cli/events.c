#include <string.h>

#include "cli/output/csv.h"
#include "cli/output/human.h"
#include "cli/output/table.h"
#include "cli/verbs.h"
#include "libclient/results/document.h"
#include "libclient/results/fields.h"
#include "proto/error.h"
#include "proto/text.h"

struct listing {
	json_t *shown;
	size_t n_hidden;
	bool with_unavailable;
};

static void add_event(const Pcd__Event *event, void *data)
{
	struct listing *listing = data;

	if (!event->available && !listing->with_unavailable) {
		listing->n_hidden++;
		return;
	}
	json_array_append_new(listing->shown,
	                      json_pack("{ss ss sb ss* ss}", "name", event->name, "kind",
	                                event->kind, "available", event->available, "reason",
	                                event->available ? NULL : event->reason, "description",
	                                event->description));
}

static void print_table(const struct listing *listing)
{
	AUTO_TABLE *table = table_new("EVENT,KIND,DESCRIPTION");

	for (size_t i = 0; i < json_array_size(listing->shown); i++) {
		const json_t *event = json_array_get(listing->shown, i);
		bool has_formula = strstr("metric preset", text_field(event, "kind"));
		const char *formula = has_formula ? text_field(event, "description") : "";
		struct phrase unavailable =
			phrase("%s%sunavailable: %s", formula, *formula ? "; " : "",
		               text_field(event, "reason"));

		TABLE_ADD(table, text_field(event, "name"), text_field(event, "kind"),
		          json_object_get(event, "reason") ? unavailable.text
		                                           : text_field(event, "description"));
	}
	table_print(table, stdout);
	fflush(stdout);
	if (listing->n_hidden)
		say("%zu more cannot be counted here, or not by you; --all says why",
		    listing->n_hidden);
}

int verb_events(const struct options *options)
{
	char *pattern = options->n_operands ? pc_text_trim(options->operands[0]) : "";
	struct listing listing = { .shown = json_array() };
	json_auto_t *document =
		json_pack("{si so}", "version", PC_DOCUMENT_VERSION, "events", listing.shown);

	/* Whoever asks for an event by name wants to know why it is missing. */
	listing.with_unavailable = options->all || *pattern;
	int r = pc_request_events(pattern, add_event, &listing);
	if (r < 0)
		return r;
	if (!json_array_size(listing.shown) && *pattern)
		return pc_fail(-ENOENT, "no event matches '%s'; 'pcctl events --all' lists them",
		               pc_quote(pattern).text);

	if (options->format == FORMAT_JSON)
		output_json(&(struct output){ .stream = stdout }, document);
	else if (options->format == FORMAT_CSV)
		csv_table(stdout, "name,kind,available,reason,description", listing.shown);
	else
		print_table(&listing);
	return 0;
}
