#include <grp.h>

#include "daemon/sessions/config.h"
#include "proto/error.h"
#include "proto/text.h"
#include "tests/unit/testing.h"

/* Stands in for libc's, since a directory has names that /etc/group cannot. */
struct group *getgrnam(const char *name)
{
	static const char *const names[] = { "root",         "users",       "wheel",
		                             "domain users", "DOM\\users",  "DOM\\domain users",
		                             "o'brien",      "wheel users", "a;b #1" };
	static struct group group;

	for (group.gr_gid = 0; group.gr_gid < PC_LENGTH(names); group.gr_gid++)
		if (strcmp(names[group.gr_gid], name) == 0)
			return &group;
	return NULL;
}

static int load(const char *text, struct config *ret)
{
	char folder[] = "/tmp/pcd-unit.XXXXXX", path[64];

	assert_non_null(mkdtemp(folder));
	put_file(folder, "pcd.conf", text);
	snprintf(path, sizeof(path), "%s/pcd.conf", folder);
	int r = config_load(path, false, ret);
	remove_tree(folder);
	return r;
}

TEST(a_file_as_people_save_it)
{
	struct config loaded;

	assert_int_equal(
		load("\xef\xbb\xbf; comment\r\n\r\n[ Access ] # why\r\n"
	             "  Monitors = root, 77 78\r\n\town_cgroups=YES ; because\r\n"
	             "  fast_reads = \"off\"\r\n[LIMITS]\r\nmemory = 64 mb\r\nsessions =\r\n"
	             "retention = 15 min",
	             &loaded),
		0);
	assert_int_equal(loaded.monitors.count, 3);
	assert_int_equal(loaded.monitors.gids[0], 0);
	assert_int_equal(loaded.monitors.gids[2], 78);
	assert_true(loaded.own_cgroups);
	assert_false(loaded.fast_reads);
	assert_int_equal(loaded.limits[RESOURCE_MEMORY], 64 << 20);
	assert_int_equal(loaded.limits[RESOURCE_SESSIONS],
	                 config_defaults().limits[RESOURCE_SESSIONS]);
	assert_int_equal(loaded.retention_s, 900);
}

TEST(a_bad_line_is_named_and_changes_nothing)
{
	static const char *const cases[][2] = {
		{ "[access]\n\nown_cgroups = maybe\n",
		  "line 3: 'own_cgroups' takes yes or no, not 'maybe'" },
		{ "[access]\nmonitor = a\n",
		  "line 2: unknown key 'monitor'; [access] takes monitors," },
		{ "[access]\nsessions = 3\n", "line 2: 'sessions' belongs under [limits]" },
		{ "[jobs]\nretention = 30d\n",
		  "[limits]; [jobs] takes cgroups, records, record_ret" },
		{ "[watch w]\nown_cgroups = yes\n",
		  "line 2: 'own_cgroups' belongs under [access]" },
		{ "sessions = 3\n", "line 1: 'sessions' belongs under [limits]" },
		{ "\n[acess]\n", "line 2: unknown section [acess]" },
		{ "[access\n", "line 1: a section's line" },
		{ "[limits]\nnonsense\nsessions = x\n", "line 2: expected 'key = value'" },
		{ "[limits]\nsessions = -1\n", "line 2: 'sessions' takes a whole number" },
		{ "[limits]\nsessions = 0\n", "line 2: 'sessions' takes a whole number" },
		{ "[limits]\nsessions = 1,000\n", "line 2: 'sessions' takes a whole number" },
		{ "[limits]\nmemory = 99999999999999999999G\n", "line 2: 'memory' takes a size" },
		{ "[limits]\nretention = 5 ms\n", "line 2: 'retention' takes a time" },
		{ "[limits]\nsessions = 1\nsessions = 2\n",
		  "line 3: 'sessions' is set a second time" },
	};
	struct config untouched = { .retention_s = 7 };

	for (size_t i = 0; i < PC_LENGTH(cases); i++) {
		assert_int_equal(load(cases[i][0], &untouched), -EINVAL);
		assert_contains(pc_error_message(), cases[i][1]);
	}
	assert_int_equal(untouched.retention_s, 7);
}

static struct phrase gids_of(const struct group_list *list)
{
	struct phrase gids = { "" };

	for (size_t i = 0; i < list->count; i++)
		gids = phrase("%s%s%u", gids.text, i ? " " : "", list->gids[i]);
	return gids;
}

TEST(a_list_of_groups_grants_only_what_it_names)
{
	static const char *const cases[][2] = {
		{ "\"domain users\"", "3" },
		{ "'domain users'", "3" },
		{ "\u201cdomain users\u201d", "3" },
		{ "\u201edomain users\u201c", "3" },
		{ "\u2018domain users\u2019", "3" },
		{ "\u00ab\u00a0domain users\u00a0\u00bb", "3" },
		{ "\"domain\u00a0users\"", "3" },
		{ "\"other users\"", "" },
		{ "\"domain users\", wheel", "3 2" },
		{ "wheel \"domain users\" 77", "2 3 77" },
		{ "\"wheel\", \"users\"", "2 1" },
		{ "\"wheel, users\"", "2 1" },
		{ "\"wheel,users\", 77", "77" },
		{ "users wheel\t77", "1 2 77" },
		{ "missing, users", "1" },
		{ "users missing", "1" },
		{ "missing users", "" },
		{ "wheel // not users", "2" },
		{ "77 domain users", "77 3" },
		{ "other\\ users", "" },
		{ "DOM\\users o'brien", "4 6" },
		{ "\"DOM\\domain users\"", "5" },
		{ "DOM\\domain users", "5" },
		{ "\"a;b #1\" ; why", "8" },
		{ "wheel,\u00a0users", "2 1" },
		{ "wheel ; users", "2" },
		{ "wheel; not users", "2" },
		{ "wheel;", "2" },
		{ "wheel#users", "2" },
		{ "\"\"", "" },
	};
	struct config loaded;

	for (size_t i = 0; i < PC_LENGTH(cases); i++) {
		if (load(phrase("[access]\nmonitors = %s\nkernel_mode = %s\n", cases[i][0],
		                cases[i][0])
		                 .text,
		         &loaded) < 0)
			fail_msg("%s: %s", cases[i][0], pc_error_message());
		if (strcmp(gids_of(&loaded.monitors).text, cases[i][1]) != 0 ||
		    strcmp(gids_of(&loaded.kernel_mode).text, cases[i][1]) != 0)
			fail_msg("%s gave %s", cases[i][0], gids_of(&loaded.monitors).text);
	}
}

/* Each case is what follows the first line, and a part of the message. */
static void expect_refused(const char *first_line, const char *const cases[][2], size_t count)
{
	struct config loaded;

	for (size_t i = 0; i < count; i++) {
		if (load(phrase("%s\n%s\n", first_line, cases[i][0]).text, &loaded) != -EINVAL)
			fail_msg("%s was accepted", cases[i][0]);
		assert_contains(pc_error_message(), cases[i][1]);
	}
}

TEST(a_doubtful_list_of_groups_is_refused)
{
	static const char *const cases[][2] = {
		{ "monitors = \"domain users", "line 2: the quotes" },
		{ "monitors = other users\"", "line 2: the quotes" },
		{ "monitors = \"\"domain users\"\"", "line 2: the quotes" },
		{ "monitors = DOM\\\"domain users\"", "line 2: the quotes" },
		{ "monitors = [\"domain users\"]", "line 2: the quotes" },
		{ "monitors = {wheel,users}", "line 2: '{wheel,users}' has a bracket or a brace" },
		{ "monitors = other\u00a0users", "line 2: the line has a no-break space" },
		{ "monitors = \x93other users too\x94", "line 2: this is not UTF-8" },
		{ "monitors = wheel users", "line 2: 'wheel users' is a group, and so is each" },
		{ "monitors = wheel;users", "line 2: is ';users' a comment?" },
		{ "monitors = wheel; users", "line 2: is '; users' a comment?" },
		{ "monitors = wheel; \"domain users\"",
		  "line 2: is '; \"domain users\"' a comment?" },
	};

	expect_refused("[access]", cases, PC_LENGTH(cases));
}

static const struct watch_config *load_watch(const char *lines)
{
	static struct config loaded;

	if (load(phrase("[watch w]\n%s\n", lines).text, &loaded) < 0)
		fail_msg("%s: %s", lines, pc_error_message());
	return loaded.watches;
}

TEST(patterns_as_people_type_them)
{
	static const char *const cases[][2] = {
		{ "\"t/a\", \"t/b\"", "/t/a,/t/b" },
		{ "\u201ct/a\u201d \u2018t/b\u2019", "/t/a,/t/b" },
		{ "\"t/a, t/b\"", "/t/a,/t/b" },
		{ "t/a;t/b", "/t/a,/t/b" },
		{ "t/a; t/b ; t/c", "/t/a,/t/b" },
		{ "t/a; the jobs", "/t/a" },
		{ "t/a t/*\u00a0u.slice", "/t/a,/t/*,/u.slice" },
		{ "t/{a, b} u/c", "/t/a,/t/b,/u/c" },
		{ "{t,u}/{a,b{1,2}}", "/t/a,/t/b1,/t/b2,/u/a,/u/b1,/u/b2" },
		{ "\"t/{a,b}\"", "/t/a,/t/b" },
		{ "t/{a}", "/t/{a}" },
		{ "\"t/my job\", u", "/t/my job,/u" },
		{ "t/a\\x2db[0-9], bob's,", "/t/a\\x2db[0-9],/bob's" },
	};

	for (size_t i = 0; i < PC_LENGTH(cases); i++)
		assert_string_equal(load_watch(phrase("cgroups = %s", cases[i][0]).text)->cgroups,
		                    cases[i][1]);
}

TEST(events_and_cpus_as_people_type_them)
{
	static const char *const events[][2] = {
		{ "cs;page-faults", "cs,page-faults" },
		{ "cs; page-faults; {cycles;branches}", "cs,page-faults,{cycles,branches}" },
		{ "cs ; page-faults", "cs" },
		{ "cs; faults, ours", "cs,faults,ours" },
		{ "cs; page-faults are noisy", "cs" },
		{ "cs; comment", "cs" },
		{ "cs;not page-faults", "cs" },
		{ "\"cs\", 'faults'", "cs,faults" },
		{ "\"cs, faults\"", "cs,faults" },
		{ "cs\u00a0faults  { cycles branches }:u", "cs,faults,{cycles,branches}:u" },
		{ "cpu/event = 1, umask=2/ cs", "cpu/event = 1,umask=2/,cs" },
		{ "{cycles,\nevents = branches}", "{cycles,branches}" },
	};
	static const char *const cpus[] = { "0-1, 3", "0 - 1,3",        "0 1 3",   "0;1;3",
		                            "0-1; 3", "\"0-1\", \"3\"", "{0,1,3}", "0-1,3 ; 4" };

	for (size_t i = 0; i < PC_LENGTH(events); i++)
		assert_string_equal(
			load_watch(phrase("cpus = all\nevents = %s", events[i][0]).text)->events,
			events[i][1]);
	for (size_t i = 0; i < PC_LENGTH(cpus); i++)
		assert_string_equal(load_watch(phrase("cpus = %s", cpus[i]).text)->cpus, "0-1,3");
}

TEST(a_doubtful_watch_is_refused_with_the_line_at_fault)
{
	static const char *const cases[][2] = {
		{ "cgroups = no-such cgroups",
		  "line 2: 'no-such cgroups' may be one pattern or several" },
		{ "cgroups = a;b", "line 2: is ';b' a comment?" },
		{ "cgroups = \"t/a;t/b\"", "line 2: 't/a;t/b' is not a whole pattern" },
		{ "cgroups = [t/a, t/b]", "line 2: '[t/a' is not a whole pattern" },
		{ "cgroups = job_[1,2]", "line 2: 'job_[1' is not a whole pattern" },
		{ "cgroups = t/{a,b", "line 2: 't/{a,b' is not a whole pattern" },
		{ "cgroups = job_{1..3}", "line 2: braces must list their choices" },
		{ "cgroups = \"t/a", "line 2: the quotes" },
		{ "cgroups = {,}{,}", "line 2: a cgroup path must be" },
		{ "cgroups = a{,}{,}{,}{,}{,}{,}{,}{,}{,}{,}", "line 2: the patterns are longer" },
		{ "cpus = all\ncgroups = a", "line 3: give a watch either" },
		{ "cpus = 0\u20133", "line 2: 'cpus' takes" },
		{ "cpus = all; events = cs", "line 2: 'events' would be taken for a comment" },
		{ "cpus = all\nevents = cs\nevents = a}\nevents = cs", "line 4: unexpected '}'" },
		{ "cpus = all\nevents = cs\nevents = {a\nevents = b",
		  "line 4: [watch w]: unclosed brace" },
		{ "cpus = all\n[access]\nsampling = no; fast_reads = no",
		  "line 4: 'fast_reads' would be" },
	};

	expect_refused("[watch w]", cases, PC_LENGTH(cases));
}

TEST(lines_may_end_in_any_way_and_keep_their_numbers)
{
	static const char *const ends[] = { "\n", "\r\n", "\r", "\r\r\n" };
	struct config loaded;

	for (size_t i = 0; i < PC_LENGTH(ends); i++) {
		struct phrase good =
			phrase("# site%s%s[limits]%s\u00a0sessions\u00a0=\u202f7\u200b%s", ends[i],
		               ends[i], ends[i], ends[i]);

		assert_int_equal(load(good.text, &loaded), 0);
		assert_int_equal(loaded.limits[RESOURCE_SESSIONS], 7);
		assert_int_equal(load(phrase("%snonsense", good.text).text, &loaded), -EINVAL);
		assert_contains(pc_error_message(), "line 5: expected");
	}
}

TEST(the_folder_applies_even_if_an_optional_file_is_missing)
{
	char folder[] = "/tmp/pcd-unit.XXXXXX";
	struct config loaded;

	assert_non_null(mkdtemp(folder));
	struct phrase path = phrase("%s/pcd.conf", folder);
	put_file(folder, "pcd.conf.d/a.conf", "[jobs]\ncgroups = a/job_*\n");
	put_file(folder, "pcd.conf.d/b.conf", "[jobs]\ncgroups = b/job_*\n");
	assert_int_equal(config_load(path.text, false, &loaded), -ENOENT);
	assert_int_equal(config_load(path.text, true, &loaded), 0);
	assert_string_equal(loaded.job_cgroups, "/a/job_*,/b/job_*");
	remove_tree(folder);
}

TEST(only_a_comment_may_be_long)
{
	char text[1024] = "[access]\nmonitors = ";
	struct config loaded;

	memset(strchr(text, '\0'), 'x', 500);
	assert_int_equal(load(text, &loaded), -EINVAL);
	assert_contains(pc_error_message(), "line 2: the line is longer");
	*strchr(text, 'x') = ';';
	assert_int_equal(load(text, &loaded), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_as_people_save_it),
		cmocka_unit_test(a_bad_line_is_named_and_changes_nothing),
		cmocka_unit_test(a_list_of_groups_grants_only_what_it_names),
		cmocka_unit_test(a_doubtful_list_of_groups_is_refused),
		cmocka_unit_test(patterns_as_people_type_them),
		cmocka_unit_test(events_and_cpus_as_people_type_them),
		cmocka_unit_test(a_doubtful_watch_is_refused_with_the_line_at_fault),
		cmocka_unit_test(lines_may_end_in_any_way_and_keep_their_numbers),
		cmocka_unit_test(the_folder_applies_even_if_an_optional_file_is_missing),
		cmocka_unit_test(only_a_comment_may_be_long),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
