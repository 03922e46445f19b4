#include "cli/output/human.h"

#include <inttypes.h>
#include <pwd.h>
#include <string.h>

#include "libclient/results/fields.h"
#include "proto/text.h"

struct phrase human_integer(uint64_t number)
{
	if (number < 1000)
		return phrase("%" PRIu64, number);
	return phrase("%s,%03" PRIu64, human_integer(number / 1000).text, number % 1000);
}

struct phrase human_duration(double ns)
{
	if (ns < 1e3)
		return phrase("%.0f ns", ns);
	if (ns < 1e6)
		return phrase("%.3f us", ns / 1e3);
	if (ns < 1e9)
		return phrase("%.3f ms", ns / 1e6);
	return phrase("%.3f s", ns / 1e9);
}

struct phrase human_size(uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	double size = (double)bytes;
	size_t unit = 0;

	for (; size >= 1024 && unit + 1 < PC_LENGTH(units); unit++)
		size /= 1024;
	return phrase("%.4g %s", size, units[unit]);
}

struct phrase human_amount(const json_t *amount, const char *unit)
{
	const char *space = *unit ? " " : "";

	if (!json_is_number(amount))
		return phrase("-");
	if (strcmp(unit, "ns") == 0)
		return human_duration(json_number_value(amount));
	if (json_is_real(amount))
		return phrase("%.3f%s%s", json_real_value(amount), space, unit);

	json_int_t number = json_integer_value(amount);
	return phrase("%s%s%s%s", number < 0 ? "-" : "",
	              human_integer(number < 0 ? -(uint64_t)number : (uint64_t)number).text, space,
	              unit);
}

struct phrase human_target(const json_t *target)
{
	const char *kind = text_field(target, "kind");
	const json_t *pids = json_object_get(target, "pids");

	if (json_array_size(pids) == 1)
		return phrase("process %lld", json_integer_value(json_array_get(pids, 0)));
	if (pids)
		return phrase("%zu processes", json_array_size(pids));
	if (strcmp(kind, "thread") == 0)
		return phrase("thread %lld", integer_field(target, "tid"));
	if (json_object_get(target, "job"))
		return phrase("job %s", text_field(target, "job"));
	if (strcmp(kind, "cgroup") == 0)
		return phrase("cgroup %s", text_field(target, "cgroup"));
	if (strcmp(kind, "cpus") == 0)
		return phrase("CPU %s", text_field(target, "cpus"));
	return phrase("the whole machine");
}

struct phrase human_user(uid_t uid)
{
	static json_t *known;
	struct phrase number = phrase("%u", uid);

	if (!known)
		known = json_object();
	if (json_object_get(known, number.text))
		return phrase("%s", text_field(known, number.text));

	const struct passwd *user = getpwuid(uid);
	if (!user)
		return number;
	json_object_set_new(known, number.text, json_string_nocheck(user->pw_name));
	return phrase("%s", user->pw_name);
}

void put_safe(const char *text, FILE *stream)
{
	size_t size = 4 * strlen(text) + 1;
	PC_AUTO(free) char *safe = malloc(size);

	if (safe && pc_text_escape(text, PC_ESCAPE_CONTROLS, safe, size))
		fputs(safe, stream);
}
