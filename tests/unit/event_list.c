#include "daemon/events/list_syntax.h"
#include "daemon/events/modifiers.h"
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

TEST(modifiers_are_cut_off_but_unit_masks_are_not)
{
	assert_string_equal(parsed("cycles:uppH,cs:SW:k,p/e/Pu,{a,b}:W"),
	                    "cycles:uppH=cycles/1 cs:SW:k=cs/2 p/e/Pu=p/e//1 a=a/0+b=b/0");
	assert_string_equal(parsed("L2_LINES_IN:S:pp,A:e,l1d-miss:D"),
	                    "L2_LINES_IN:S:pp=L2_LINES_IN:S/0 A:e=A:e/0 l1d-miss:D=l1d-miss/0");
	assert_string_equal(parsed("UNC_A:UP,A:up"), "UNC_A:UP=UNC_A:UP/0 A:up=A/1");
	parsed("cs:GH,cs:ukh,cs:uh,{cs:G}:D");
	assert_int_equal(listing.events[0].wishes | listing.events[1].wishes, 0);
	assert_int_equal(listing.events[2].wishes, WISH_HYPERVISOR);
	assert_int_equal(listing.events[3].wishes, WISH_GUEST_ONLY | WISH_PINNED);
}

TEST(a_wish_is_refused_only_where_it_would_matter)
{
	assert_int_equal(modifiers_check_count("a", WISH_PRECISE | WISH_PERIOD, true, false), 0);
	assert_int_equal(modifiers_check_count("a", WISH_PINNED | WISH_NOT_IDLE, false, true), 0);
	assert_int_equal(modifiers_check_count("a", WISH_PINNED, true, true), -EINVAL);
	assert_int_equal(modifiers_check_count("a", WISH_NOT_IDLE, false, false), -EINVAL);
}

TEST(name_labels_an_event)
{
	static const char *const cases[][3] = {
		{ "cpu/event=1,name=x,umask=2/u", "cpu/event=1,umask=2/", "x" },
		{ "cpu/ Name = 'a,b=c:u' , event=1/", "cpu/event=1/", "a,b=c:u" },
		{ "page-faults/name=x,period=9/:u", "page-faults", "x" },
		{ "INST_RETIRED.ANY/name=x/", "INST_RETIRED.ANY", "x" },
		{ "cpu/named=1/", "cpu/named=1/", "cpu/named=1/" },
	};

	for (size_t i = 0; i < PC_LENGTH(cases); i++) {
		parsed(cases[i][0]);
		assert_string_equal(listing.events->name, cases[i][1]);
		assert_string_equal(modifiers_label(listing.events->spelling).text, cases[i][2]);
	}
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
		{ "{a}:z", "unknown modifier" },
		{ "cs/name=/", "name= is empty" },
		{ "cs/inherit/", "takes only name=" },
		{ "{a}b", "unexpected 'b'" },
		{ ",", "names no event" },
		{ "a\033b", "a\\x1bb" },
		{ "A:B:b", "repeats the unit mask 'b'" },
		{ "A:B:b/name=c/", "repeats the unit mask 'b'" },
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
		cmocka_unit_test(modifiers_are_cut_off_but_unit_masks_are_not),
		cmocka_unit_test(a_wish_is_refused_only_where_it_would_matter),
		cmocka_unit_test(name_labels_an_event),
		cmocka_unit_test(spaces_case_and_spare_commas_do_no_harm),
		cmocka_unit_test(bad_lists_name_the_cause),
		cmocka_unit_test(limits_hold_exactly),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
