/* Merges of random reports, which pass through files just as a user's do. */
#include "libclient/results/merge.h"
#include "libclient/results/count.h"
#include "libclient/results/from_json.h"
#include "libclient/results/metric.h"
#include "libclient/results/to_json.h"
#include "proto/error.h"
#include "proto/text.h"
#include "tests/unit/testing.h"

enum {
	SEEDS = 300,
	ARRANGEMENTS = 4, /* of each seed's reports */
	REPORTS_MAX = 8,
};

static unsigned seed;

static unsigned below(unsigned limit)
{
	return (unsigned)rand_r(&seed) % limit;
}

#define ONE_OF(...)        \
	((const char *[]){ \
		__VA_ARGS__ })[below(sizeof((const char *[]){ __VA_ARGS__ }) / sizeof(char *))]

/* Reals of very different sizes, whose sum depends on its order, and counts that can overflow. */
static struct pc_count random_count(struct pc_arena *arena, const char *event)
{
	bool is_real = strcmp(event, "energy") == 0;
	enum pc_status status = below(2) ? PC_EXACT : below(PC_NOT_COUNTED + 1);
	struct pc_value value = {
		.event = event,
		.mode = below(8) ? "user" : "user+kernel",
		.status = status,
		.count = below(20) ? below(1000) : INT64_MAX - below(1000),
		.coverage = status == PC_EXACT ? 1 : below(100) / 100.0,
		.margin = status == PC_ESTIMATED ? 0.1 * below(4) : 0,
		.sockets = "",
		.reason = status < PC_PARTIAL ? "" : ONE_OF("one reason", "another"),
		.unit = is_real ? "Joules" : "",
		.scale = is_real ? 0.1 * (below(2) ? 1e-9 : 1e9) : 1,
	};

	return pc_count_from_value(arena, &value);
}

static struct pc_counts random_counts(struct pc_arena *arena)
{
	struct pc_counts counts = { 0 };

	for (unsigned left = below(5); left; left--)
		PC_APPEND(arena, counts, random_count(arena, ONE_OF("a", "A", "b", "c", "energy")));
	return counts;
}

static struct pc_metrics random_metrics(struct pc_arena *arena, struct pc_counts counts)
{
	struct pc_formulas formulas = { 0 };

	for (unsigned left = below(3); left; left--) {
		struct pc_formula formula = { .name = ONE_OF("x", "y", "z"),
			                      .numerator = "a",
			                      .denominator = ONE_OF("b", "c"),
			                      .scale = 1 + below(2),
			                      .n_rows = 2,
			                      .rows = (int32_t[]){ 0, 1 } };

		pc_formulas_add(arena, &formulas, pc_formula_intern(arena, formula));
	}
	return pc_metrics_of(arena, formulas, (struct pc_metric_inputs){ .counts = counts });
}

static struct pc_region random_region(struct pc_arena *arena)
{
	struct pc_region region = { .counts = random_counts(arena) };
	bool is_phase = below(6) == 0;

	for (unsigned depth = 1 + below(3); depth; depth--)
		region.path = pc_path_child(arena, region.path, ONE_OF("p", "q", "r"), is_phase);
	region.calls = (struct pc_calls){ below(4),
		                          below(2),
		                          below(2),
		                          pc_whole(below(1000)),
		                          pc_whole(below(10)),
		                          pc_whole(below(100)),
		                          PC_NO_AMOUNT,
		                          0 };
	region.calls.longest_ns = region.calls.wall_ns;
	if (below(2))
		region.balance = (struct pc_balance){
			2, 10, 5 + below(5), 1, (int32_t)(1 + below(9)), PC_UNKNOWN
		};
	region.metrics = random_metrics(arena, region.counts);
	return region;
}

static struct pc_result *random_report(struct pc_arena *arena, unsigned number)
{
	struct pc_result *report = pc_result_new(arena);
	struct pc_target_info *target = &report->target;

	report->host = ONE_OF("n1", "n1", "n2");
	report->job = ONE_OF("7", "7", "7", "8", "");
	report->program = ONE_OF("solver", "solver", "");
	report->rank = (int32_t)below(4) - 1;
	report->session = 1 + below(2);
	report->started_ms = 400 * (int64_t)below(4);
	report->elapsed_ns = (int64_t)(300 * PC_NS_PER_MS * below(3) + number);
	target->is_known = true;
	target->kind = below(PC_TARGET_MACHINE + 1);
	if (target->kind <= PC_TARGET_THREAD)
		PC_APPEND(arena, target->pids, (int32_t)(1 + below(3)));
	else if (target->kind == PC_TARGET_CGROUP)
		target->cgroup = ONE_OF("/a", "/a/b", "/ab");
	else
		target->cpus = ONE_OF("0", "0-1", "1-2", "3");

	report->counts = random_counts(arena);
	report->metrics = random_metrics(arena, report->counts);
	for (unsigned left = below(5); left; left--)
		PC_APPEND(arena, report->regions, random_region(arena));
	for (unsigned left = below(3); left; left--) {
		struct pc_share thread = { .id = (int32_t)left, .counts = random_counts(arena) };

		PC_APPEND(arena, report->shares, pc_arena_copy(arena, &thread, sizeof(thread)));
	}
	report->label = ONE_OF("small", "small", "");
	report->exit_status = (int32_t)below(3) - 1;
	report->signal = below(4) ? 0 : (int32_t)(9 + below(3));
	if (below(2))
		PC_APPEND(arena, report->notes, ONE_OF("a note", "another"));
	if (below(2))
		PC_APPEND(arena, report->dropped,
		          (struct pc_named_count){ ONE_OF("too_deep", "too_many"), 1 + below(9) });
	if (below(2))
		PC_APPEND(arena, report->unmatched_ends,
		          (struct pc_named_count){ ONE_OF("p", "q"), 1 + below(9) });
	return report;
}

static void write_json(FILE *file, const struct pc_result *result)
{
	struct pc_json_writer json = { .stream = file };

	assert_non_null(file);
	pc_result_to_json(&json, result);
	assert_int_equal(pc_json_finish(&json), 0);
	assert_int_equal(fclose(file), 0);
}

static struct pc_result *merge_files(struct pc_arena *arena, const struct phrase *files,
                                     size_t count)
{
	struct pc_results inputs = { 0 };
	struct pc_result *result = NULL;

	for (size_t i = 0; i < count; i++) {
		struct pc_results documents = { 0 };

		if (pc_results_from_json(arena, files[i].text, false, &documents) < 0)
			fail_msg("%s", pc_error_message());
		PC_FOR_EACH (document, documents)
			PC_APPEND(arena, inputs, *document);
	}
	if (pc_results_merge(inputs, &result) < 0)
		fail_msg("%s", pc_error_message());
	return result;
}

/* The caller frees it. */
static char *merge_as_text(const struct phrase *files, size_t count)
{
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	char *text = NULL;
	size_t size;

	write_json(open_memstream(&text, &size), merge_files(&arena, files, count));
	return text;
}

static void shuffle(struct phrase *files, size_t count)
{
	for (size_t i = count; i > 1; i--) {
		struct phrase *other = &files[below((unsigned)i)], moved = *other;

		*other = files[i - 1];
		files[i - 1] = moved;
	}
}

/* Shuffles the files, and replaces some by their merge, again and again. Gives how many are left.
 */
static size_t rearrange(struct phrase *files, size_t count)
{
	for (shuffle(files, count); count > 2 && below(3); shuffle(files, count)) {
		PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
		size_t taken = 2 + below((unsigned)count - 2);
		struct phrase merged = phrase("merged-%zu", count);

		count -= taken;
		write_json(fopen(merged.text, "w"), merge_files(&arena, files + count, taken));
		files[count++] = merged;
	}
	return count;
}

TEST(a_merge_is_the_same_in_any_order_and_grouping)
{
	size_t n_grouped = 0;

	for (unsigned first_seed = 1; first_seed <= SEEDS; first_seed++) {
		PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
		struct phrase files[REPORTS_MAX], arranged[REPORTS_MAX];

		seed = first_seed;
		size_t count = 2 + below(REPORTS_MAX - 1);
		for (unsigned i = 0; i < count; i++) {
			files[i] = phrase("report-%u", i);
			write_json(fopen(files[i].text, "w"), random_report(&arena, i));
		}

		PC_AUTO(free) char *expected = merge_as_text(files, count);
		for (int i = 0; i < ARRANGEMENTS; i++) {
			memcpy(arranged, files, count * sizeof(*files));
			size_t left = rearrange(arranged, count);
			PC_AUTO(free) char *text = merge_as_text(arranged, left);

			n_grouped += left < count;
			if (strcmp(text, expected) != 0)
				fail_msg("seed %u merges in two ways:\n%s%s", first_seed, expected,
				         text);
		}
	}
	assert_true(n_grouped > SEEDS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_merge_is_the_same_in_any_order_and_grouping),
	};
	char folder[] = "/tmp/pcd-merge-XXXXXX";

	if (!mkdtemp(folder) || chdir(folder) < 0)
		return EXIT_FAILURE;
	int failures = cmocka_run_group_tests(tests, NULL, NULL);
	remove_tree(folder);
	return failures;
}
