#include "cli/diff/functions.h"

#include <math.h>
#include <string.h>

#include "cli/profile/call_graph.h"

struct samples {
	double count, weight;
};

static struct samples all_samples(const struct pc_call_graph *graph)
{
	struct samples all = { 0 };

	PC_FOR_EACH (call, graph->calls) {
		all.count += (double)call->samples;
		all.weight += (double)call->weight;
	}
	return all;
}

/*
 * Samples come as a Poisson process would. One more is allowed for, so that none has an error.
 * Another tool's profile may not say how many there were, and then has no margin.
 */
static struct value sampled_value(const struct side *side, const char *function, struct samples own,
                                  struct samples all)
{
	const struct pc_call_graph *graph = &side->graph;
	struct samples basis = own.count > 0 ? own : all;
	struct value value = {
		.key = { .function = function, .name = graph->event, .kind = VALUE_SAMPLED },
		.name = graph->event,
		.unit = graph->unit,
		.mode = "",
		.amount = own.weight < 0x1p62 ? pc_whole(llround(own.weight)) : pc_real(own.weight),
		.accuracy = { PC_ESTIMATED, 1, "" },
		.margin = basis.count > 0
		                  ? pc_real(1.96 * sqrt(own.count + 1) * basis.weight / basis.count)
		                  : PC_NO_AMOUNT,
		.share = all.weight > 0 ? own.weight / all.weight : 1,
	};

	if ((double)graph->lost > all.count / 100)
		value.accuracy = (struct pc_accuracy){ PC_PARTIAL, 1, "samples were lost" };
	if (side->was_throttled)
		value.accuracy =
			(struct pc_accuracy){ PC_PARTIAL, 1, "the kernel throttled sampling" };
	if (all.count <= 0 && all.weight <= 0)
		value.accuracy = (struct pc_accuracy){ PC_NOT_COUNTED, 0, "there are no samples" };
	return value;
}

static const char *name_of(struct pc_arena *arena, const struct pc_call *call)
{
	const char *name = call_function_name(call);

	return name == call->function
	               ? pc_arena_text(arena, name)
	               : pc_arena_format(arena, "%s in %s", name, basename(call->file));
}

/* Functions go by name alone, since two builds of a program seldom have one path. */
void functions_add(struct values *values, const struct side *side, bool with_functions)
{
	struct samples all = all_samples(&side->graph);
	struct value total = sampled_value(side, NULL, all, all);
	struct pc_texts names = { 0 };
	struct pc_map *sums = NULL;

	values_keep(values, &total);
	for (size_t i = 0; with_functions && i < side->graph.calls.size; i++) {
		const struct pc_call *call = &side->graph.calls.items[i];
		const char *name = name_of(values->arena, call);
		void **known = call->samples || call->weight
		                       ? pc_map_value(values->arena, &sums, &name, sizeof(name))
		                       : NULL;

		if (known && !*known && (*known = PC_NEW(values->arena, struct samples)))
			PC_APPEND(values->arena, names, name);

		struct samples *own = known ? *known : NULL;
		if (own)
			*own = (struct samples){ own->count + (double)call->samples,
				                 own->weight + (double)call->weight };
	}
	PC_FOR_EACH (name, names) {
		struct samples *own = *pc_map_value(values->arena, &sums, name, sizeof(*name));
		struct value value = sampled_value(side, *name, *own, all);

		values_keep(values, &value);
	}
}

void functions_add_unsampled(struct values *values, const struct side *side,
                             const struct values *other)
{
	struct samples all = all_samples(&side->graph);

	PC_FOR_EACH (known, other->list) {
		if (!(*known)->key.function)
			continue;

		struct value value =
			sampled_value(side, (*known)->key.function, (struct samples){ 0 }, all);
		values_keep(values, &value);
	}
}
