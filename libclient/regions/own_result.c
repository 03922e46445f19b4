#include "libclient/regions/own_result.h"

#include "libclient/results/metric.h"
#include "libclient/results/region_sums.h"
#include "libclient/results/to_json.h"
#include "libclient/support/reentry.h"

int pc_own_result(const struct pc_shm_writer *writer, struct pc_arena *arena,
                  struct pc_result **ret)
{
	struct pc_result *result = pc_result_new_here(arena);
	struct pc_region_sums sums = { .arena = arena };

	if (!result)
		return pc_fail_no_memory();
	pc_result_set_elapsed(result, pc_now_ns() - writer->started_ns);
	result->session = writer->session;
	result->target.kind = PC_TARGET_PROCESS;
	result->target.is_known = true;
	PC_APPEND(arena, result->target.pids, getpid());
	if (*writer->note)
		PC_APPEND(arena, result->notes, pc_arena_text(arena, writer->note));

	pc_formulas_add_all(arena, &sums.formulas, writer->formulas);
	pc_region_sums_add_table(&sums, writer->table, PC_TABLE_SIZE);
	*ret = result;
	return pc_region_sums_finish(&sums, result);
}

static int print_to_text(const struct pc_result *result, char **ret)
{
	PC_AUTO(free) char *text = NULL;
	size_t size;
	struct pc_json_writer json = { .stream = open_memstream(&text, &size) };

	if (!json.stream)
		return pc_fail_no_memory();
	pc_result_to_json(&json, result);

	bool has_failed = pc_json_finish(&json) < 0 || ferror(json.stream);
	if (fclose(json.stream) != 0 || has_failed || !text)
		return pc_fail_no_memory();
	*ret = PC_MOVE(text);
	return 0;
}

int pc_regions_report(char **ret)
{
	PC_INSIDE;
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	const struct pc_shm_writer *writer = pc_shm_writer_if_any();
	struct pc_result *result = NULL;

	if (!ret)
		return pc_fail(-EINVAL, "pc_regions_report() needs somewhere to put the report");
	if (!writer)
		return pc_fail(-ENODATA, "this process has counted no region; begin one first");

	int r = pc_own_result(writer, &arena, &result);
	return r == 0 ? print_to_text(result, ret) : r;
}
