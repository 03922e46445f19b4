#include "cli/output/human.h"

#include <inttypes.h>
#include <math.h>
#include <pwd.h>
#include <string.h>

#include "cli/output/write_errors.h"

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

struct phrase human_date(int64_t ms)
{
	struct phrase date = { "" };
	time_t seconds = (time_t)(ms / 1000);
	struct tm parts;

	if (ms && localtime_r(&seconds, &parts))
		strftime(date.text, sizeof(date.text), "%F %T", &parts);
	return date;
}

struct phrase human_amount(struct pc_amount amount, const char *unit)
{
	const char *space = *unit ? " " : "";

	if (!amount.kind)
		return phrase("-");
	if (strcmp(unit, "ns") == 0)
		return human_duration(pc_amount_to_double(amount));
	if (amount.kind == PC_AMOUNT_REAL)
		return phrase("%.3f%s%s", amount.real, space, unit);

	int64_t number = amount.whole;
	return phrase("%s%s%s%s", number < 0 ? "-" : "",
	              human_integer(number < 0 ? -(uint64_t)number : (uint64_t)number).text, space,
	              unit);
}

struct phrase human_metric(struct pc_amount amount, const char *unit)
{
	double number = pc_amount_to_double(amount), size = fabs(number);

	if (size >= 1e5 && size < 1e15)
		return human_amount(pc_whole(llround(number)), unit);
	if (size >= 1e15 || (size > 0 && size < 1e-3 && strcmp(unit, "%") != 0))
		return phrase("%.3g%s%s", number, *unit ? " " : "", unit);
	return human_amount(amount, unit);
}

struct phrase human_usage(const struct pc_count *figure)
{
	const char *unit = figure->event->unit;
	double number = pc_amount_to_double(figure->value);

	if (!figure->value.kind || number < 0 || number >= 0x1p63)
		return human_amount(figure->value, unit);
	if (strcmp(unit, "B") == 0)
		return human_size((uint64_t)number);
	if (strcmp(unit, "J") == 0 && number >= 1e3)
		return number < 1e6 ? phrase("%.3g kJ", number / 1e3)
		                    : phrase("%.1f MJ", number / 1e6);
	if (strcmp(unit, "ns") == 0)
		return human_duration(number);
	if (strcmp(unit, "%") == 0)
		return phrase("%.1f%%", number);
	return *unit ? phrase("%.3g %s", number, unit) : phrase("%g", number);
}

struct phrase human_target(const struct pc_target_info *target)
{
	if (!target->is_known)
		return phrase("an unknown target");
	if (target->pids.size == 1)
		return phrase("%s %d", pc_target_kind_name(target), target->pids.items[0]);
	if (target->kind <= PC_TARGET_THREAD)
		return phrase("%u processes", target->pids.size);
	if (*target->job)
		return phrase("job %s", target->job);
	if (target->kind == PC_TARGET_CGROUP)
		return phrase("cgroup %s", target->cgroup);
	if (target->kind == PC_TARGET_CPUS)
		return phrase("CPU %s", target->cpus);
	return phrase("the whole machine");
}

struct phrase human_user(uid_t uid)
{
	static struct pc_arena arena;
	static struct pc_map *names;
	void **known = pc_map_value(&arena, &names, &uid, sizeof(uid));

	if (known && *known)
		return phrase("%s", (const char *)*known);

	const struct passwd *user = getpwuid(uid);
	if (user && known)
		*known = pc_arena_copy(&arena, user->pw_name, strlen(user->pw_name) + 1);
	return user ? phrase("%s", user->pw_name) : phrase("%u", uid);
}

char *safe_copy(const char *text)
{
	size_t size = 4 * strlen(text) + 1;
	char *safe = malloc(size);

	if (safe)
		pc_text_escape(text, PC_ESCAPE_CONTROLS, safe, size);
	else
		output_lacks_memory();
	return safe;
}

void put_safe(const char *text, FILE *stream)
{
	PC_AUTO(free) char *safe = safe_copy(text);

	if (safe)
		fputs(safe, stream);
}

void put_line(const char *text, FILE *stream)
{
	if (!*text)
		return;
	put_safe(text, stream);
	fputc('\n', stream);
}
