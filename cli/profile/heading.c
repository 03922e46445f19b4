/* What a profile is of, in one line. */
#include <string.h>

#include "cli/output/human.h"
#include "cli/profile/views.h"

struct phrase view_weight(const struct stacks *stacks, uint64_t weight)
{
	if (strcmp(stacks->unit, "B") == 0)
		return human_size(weight);
	return human_amount(pc_whole((int64_t)weight), stacks->unit);
}

struct phrase view_amount(const struct stacks *stacks, uint64_t samples, uint64_t weight)
{
	struct pc_quoted event = pc_quote(stacks->event);
	struct pc_quoted amount = pc_quote(view_weight(stacks, weight).text);

	if (stacks->lacks_sample_count || strcmp(stacks->event, "samples") == 0)
		return phrase("%s %s%s", amount.text, *stacks->unit ? "of " : "", event.text);
	return phrase("%s sample%s of %s, for %s%s", human_integer(samples).text,
	              pc_plural(samples), event.text, amount.text, *stacks->unit ? "" : " events");
}

struct phrase view_heading(const struct stacks *stacks)
{
	struct phrase heading = view_amount(stacks, stacks->samples, stacks->weight);

	if (!stacks->is_of_other_tool)
		heading =
			phrase("%s in user mode; %s lost, throttled %s time%s", heading.text,
		               human_integer(stacks->lost).text,
		               human_integer(stacks->throttled).text, pc_plural(stacks->throttled));
	if (stacks->cut)
		heading = phrase("%s; %s stack%s cut short", heading.text,
		                 human_integer(stacks->cut).text, pc_plural(stacks->cut));
	return heading;
}
