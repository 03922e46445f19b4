#include "cli/profile/sample_type.h"

#include <string.h>

#include "proto/error.h"
#include "proto/text.h"

static const struct unit {
	const char *spellings; /* each between spaces */
	const char *unit;
	int64_t scale;
} units[] = {
	{ " count ", "", 1 },
	{ " nanoseconds nanosecond ns ", "ns", 1 },
	{ " microseconds microsecond us ", "ns", 1000 },
	{ " milliseconds millisecond ms ", "ns", 1000000 },
	{ " seconds second sec s ", "ns", PC_NS_PER_S },
	{ " minutes minute min ", "ns", 60 * PC_NS_PER_S },
	{ " hours hour hr ", "ns", 3600 * PC_NS_PER_S },
	{ " bytes byte b ", "B", 1 },
	{ " kilobytes kilobyte kb ", "B", 1 << 10 },
	{ " megabytes megabyte mb ", "B", 1 << 20 },
	{ " gigabytes gigabyte gb ", "B", 1 << 30 },
};

const char *sample_type_name(const pprof_t *profile, size_t index)
{
	return pprof_string(profile, profile->sample_types[index]->type);
}

static struct sample_type type_at(const pprof_t *profile, size_t index)
{
	const char *name = sample_type_name(profile, index);
	const char *word = pprof_string(profile, profile->sample_types[index]->unit);

	for (const struct unit *unit = units; unit < units + PC_LENGTH(units); unit++)
		if (strcasestr(unit->spellings, phrase(" %s ", word).text))
			return (struct sample_type){ index, name, unit->unit, unit->scale };
	return (struct sample_type){ index, name, word, 1 };
}

static ptrdiff_t find(const pprof_t *profile, const char *name)
{
	for (size_t i = 0; *name && i < profile->n_sample_types; i++)
		if (strcasecmp(sample_type_name(profile, i), name) == 0)
			return (ptrdiff_t)i;
	return -1;
}

ptrdiff_t sample_type_of_count(const pprof_t *profile)
{
	return find(profile, "samples");
}

static int fail_unknown(const pprof_t *profile, const char *path, const char *wanted)
{
	struct phrase names = { "" };

	for (size_t i = 0; i < profile->n_sample_types; i++)
		names = phrase("%s%s%s", names.text, i ? ", " : "", sample_type_name(profile, i));
	return pc_fail(-EINVAL, "%s has no sample type '%s'; give one of %s", pc_quote(path).text,
	               pc_quote(wanted).text, pc_quote(names.text).text);
}

int sample_type_choose(const pprof_t *profile, const char *path, const char *wanted,
                       struct sample_type *ret)
{
	ptrdiff_t found = find(
		profile, wanted ? wanted : pprof_string(profile, profile->default_sample_type));
	uint64_t index = profile->n_sample_types - 1;

	if (found >= 0)
		index = (uint64_t)found;
	else if (wanted && !pc_text_to_number(wanted, index, &index))
		return fail_unknown(profile, path, wanted);
	*ret = type_at(profile, index);
	return 0;
}
