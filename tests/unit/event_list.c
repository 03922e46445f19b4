#include "daemon/events/list_syntax.h"
#include "proto/error.h"
#include "tests/unit/testing.h"

static struct listed_events listing;

/* "spelling=name/modes" for each event, joined by + inside a group. */
static const char *parsed(const char *text)
{
	static char summary[512];
	size_t used = 0;

	assert_int_equal(listed_events_parse(text, &listing), 0);
	summary[0] = '\0';
	for (const struct listed_event *event = listing.events;
	     event < listing.events + listing.count; event++)
		used += snprintf(summary + used, sizeof(summary) - used, "%s%s=%s/%u",
		                 event->joins_previous ? "+"
		                 : used                ? " "
		                                       : "",
		                 event->spelling, event->name, event->modes);
	return summary;
}

TEST(lists_follow_perf)
{
	assert_string_equal(parsed("a,b:u,c:k,d:uk"), "a=a/0 b:u=b/1 c:k=c/2 d:uk=d/3");
	assert_string_equal(parsed("{a,b},c,{d,e:k}:u"), "a=a/0+b=b/0 c=c/0 d:u=d/1+e:k=e/2");
	assert_string_equal(parsed("cpu/event=1,umask=2/u,p/e/:k"),
	                    "cpu/event=1,umask=2/u=cpu/event=1,umask=2//1 p/e/:k=p/e//2");
	assert_string_equal(parsed("skx::A:B:u:k"), "skx::A:B:u:k=skx::A:B/3");
}

TEST(spaces_case_and_spare_commas_do_no_harm)
{
	assert_string_equal(parsed(" a:U , { b , c } :K ,\r\n"), "a:U=a/1 b:k=b/2+c:k=c/2");
	assert_string_equal(parsed(" \r\n"), "");
}

TEST(bad_lists_name_the_cause)
{
	static const char *const cases[][2] = {
		{ "{a,b", "unclosed brace" },
		{ "{a,{b}}", "no group inside" },
		{ "a,b}", "unexpected '}'" },
		{ "{}", "is empty" },
		{ "{a}:p", "unknown modifier" },
		{ "{a}b", "unexpected 'b'" },
		{ ",", "names no event" },
		{ "a\033b", "a\\x1bb" },
		{ "A:B:b", "repeats the unit mask 'b'" },
	};

	for (size_t i = 0; i < PC_LENGTH(cases); i++) {
		assert_int_equal(listed_events_parse(cases[i][0], &listing), -EINVAL);
		assert_contains(pc_error_message(), cases[i][1]);
	}
}

TEST(limits_hold_exactly)
{
	char text[PC_EVENT_NAME_MAX + 8] = "{";

	memset(text + 1, 'x', PC_EVENT_NAME_MAX);
	memcpy(text + 1 + PC_EVENT_NAME_MAX, "}:uk", sizeof("}:uk"));
	assert_int_equal(listed_events_parse(text, &listing), 0);
	memcpy(text + 1 + PC_EVENT_NAME_MAX, "x}", sizeof("x}"));
	assert_int_equal(listed_events_parse(text, &listing), -EINVAL);

	for (size_t i = 0; i <= PC_EVENTS_MAX; i++) {
		memcpy(text + 2 * i, "a,", sizeof("a,"));
		assert_int_equal(listed_events_parse(text, &listing),
		                 i < PC_EVENTS_MAX ? 0 : -EINVAL);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lists_follow_perf),
		cmocka_unit_test(spaces_case_and_spare_commas_do_no_harm),
		cmocka_unit_test(bad_lists_name_the_cause),
		cmocka_unit_test(limits_hold_exactly),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
