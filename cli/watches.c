#include "cli/output/csv.h"
#include "cli/output/human.h"
#include "cli/output/table.h"
#include "cli/verbs.h"
#include "cli/watched.h"
#include "libclient/results/document.h"
#include "libclient/results/fields.h"

static void describe(const Pcd__WatchPage *page, void *list)
{
	for (size_t i = 0; i < page->n_watches; i++) {
		const Pcd__Watch *watch = page->watches[i];
		json_t *described = json_pack("{ss ss ss ss ss}", "name", watch->name, "cgroups",
		                              watch->cgroups, "cpus", watch->cpus, "events",
		                              watch->events, "lack", watch->lack);

		if (page->sees_all)
			json_object_update_new(
				described,
				json_pack("{sI sI sI ss}", "counting", (json_int_t)watch->counting,
			                  "finished", (json_int_t)watch->finished, "refused",
			                  (json_int_t)watch->refused, "problem", watch->problem));
		json_array_append_new(list, described);
	}
}

static struct phrase number_cell(const json_t *watch, const char *key)
{
	return json_object_get(watch, key) ? human_amount(json_object_get(watch, key), "")
	                                   : (struct phrase){ "" };
}

static void print_remark(const json_t *watch, const char *remark)
{
	if (!*remark)
		return;
	put_safe(text_field(watch, "name"), stdout);
	fputs(": ", stdout);
	put_safe(remark, stdout);
	putchar('\n');
}

static void print_table(const json_t *watches)
{
	AUTO_TABLE *table = table_new("NAME,CGROUPS,CPUS,>COUNTING,>FINISHED,>REFUSED,EVENTS");
	const json_t *watch;
	size_t i;

	json_array_foreach (watches, i, watch)
		TABLE_ADD(table, text_field(watch, "name"), text_field(watch, "cgroups"),
		          text_field(watch, "cpus"), number_cell(watch, "counting").text,
		          number_cell(watch, "finished").text, number_cell(watch, "refused").text,
		          text_field(watch, "events"));
	table_print(table, stdout);

	json_array_foreach (watches, i, watch) {
		print_remark(watch, text_field(watch, "lack"));
		print_remark(watch, text_field(watch, "problem"));
		if (json_object_get(watch, "counting") && !integer_field(watch, "counting") &&
		    !*text_field(watch, "problem"))
			print_remark(watch, "it matches nothing just now");
	}
	if (!json_array_size(watches))
		say("there is no watch; the administrator can add one to pcd.conf");
}

int verb_watches(const struct options *options)
{
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	json_t *watches = json_array();
	json_auto_t *document =
		json_pack("{si so}", "version", PC_DOCUMENT_VERSION, "watches", watches);

	int r = watched_visit(&channel, PCD__WATCH_REQUEST__SCOPE__NOTHING, "", describe, watches);
	if (r < 0)
		return r;
	if (options->format == FORMAT_JSON)
		output_json(&(struct output){ .stream = stdout }, document);
	else if (options->format == FORMAT_CSV)
		csv_table(stdout, "name,cgroups,cpus,events,counting,finished,refused,lack,problem",
		          watches);
	else
		print_table(watches);
	return 0;
}
