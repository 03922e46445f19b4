/* JSON is indented for a terminal, and otherwise takes one line. */
#include "cli/output/output.h"
#include "libclient/results/to_json.h"

static struct pc_json_writer begin(const struct output *output)
{
	return (struct pc_json_writer){
		.stream = output->stream,
		.is_indented = !output->is_series && isatty(fileno(output->stream)),
	};
}

static void end(struct pc_json_writer *json)
{
	if (pc_json_finish(json) < 0)
		output_lacks_memory();
}

static void write_result(const struct output *output, const struct pc_result *result)
{
	struct pc_json_writer json = begin(output);

	pc_result_to_json(&json, result);
	end(&json);
}

static void put_field(struct pc_json_writer *json, const struct field *field)
{
	switch (field->kind) {
	case FIELD_ABSENT:
		break;
	case FIELD_TEXT:
		pc_json_text(json, field->key, field->text);
		break;
	case FIELD_AMOUNT:
		pc_json_amount(json, field->key, field->amount);
		break;
	case FIELD_BOOLEAN:
		pc_json_boolean(json, field->key, field->boolean);
		break;
	case FIELD_TARGET:
		pc_target_to_json(json, field->key, field->target);
		break;
	case FIELD_RECORD:
	case FIELD_LIST:
		pc_json_open(json, field->key, field->kind == FIELD_LIST ? '[' : '{');
		PC_FOR_EACH (member, field->fields)
			put_field(json, member);
		pc_json_close(json, field->kind == FIELD_LIST ? ']' : '}');
	}
}

static void write_listing(const struct output *output, const struct listing *listing)
{
	struct pc_json_writer json = begin(output);

	pc_json_open(&json, NULL, '{');
	pc_json_amount(&json, "version", pc_whole(PC_DOCUMENT_VERSION));
	if (listing->root.kind == FIELD_LIST)
		put_field(&json, &listing->root);
	else
		PC_FOR_EACH (member, listing->root.fields)
			put_field(&json, member);
	pc_json_close(&json, '}');
	end(&json);
}

const struct format format_json = { "json", "print JSON", write_result, write_listing, true };
