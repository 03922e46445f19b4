#include "libclient/requests/tables.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "libclient/requests/read.h"
#include "libclient/requests/sessions.h"
#include "libclient/requests/wire.h"
#include "libclient/results/metric.h"
#include "proto/error.h"

struct table_query {
	uint64_t session, after;
	bool is_for_surplus;
};

struct table_answer {
	uint64_t session; /* 0 if there was none */
	uint64_t n_lost;
};

static int add_table(struct pc_region_sums *sums, int fd, int64_t lifetime_ns)
{
	struct stat file;

	if (fstat(fd, &file) < 0)
		return pc_fail(pc_errno(), "cannot read a region table: %m");
	void *table = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_SHARED, fd, 0);
	if (table == MAP_FAILED)
		return pc_fail(pc_errno(), "cannot map a region table: %m");
	pc_region_sums_add_ended_table(sums, table, (size_t)file.st_size, lifetime_ns);
	munmap(table, (size_t)file.st_size);
	return 0;
}

static int add_next_table(struct pc_channel *channel, struct table_query query,
                          struct pc_region_sums *sums, struct table_answer *ret)
{
	PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;
	PC_AUTO(pc_fds_close) struct pc_fds fds = { 0 };
	Pcd__Selector selector = PCD__SELECTOR__INIT;
	Pcd__TableRequest next = PCD__TABLE_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	selector.id = query.session;
	next.session = &selector;
	next.after = query.after;
	next.surplus = query.is_for_surplus;
	request.kind_case = PCD__REQUEST__KIND_TABLE;
	request.table = &next;
	int r = pc_channel_call(channel, &request, PCD__REPLY__KIND_TABLE, &reply, &fds);
	if (r != 0)
		return r;

	/* An earlier daemon has no surplus, and sends any table. */
	bool has_table = fds.count && !reply->table->surplus == !query.is_for_surplus;
	*ret = (struct table_answer){ has_table ? reply->table->session : 0, reply->table->lost };
	if (!has_table)
		return 0;

	/* A command may run any number of programs, so what each one needs must not pile up. */
	PC_AUTO(pc_arena_clear) struct pc_arena scratch = { 0 };
	pc_formulas_add_all(
		sums->arena, &sums->formulas,
		pc_formulas_from_wire(&scratch, reply->table->metrics, reply->table->n_metrics));

	/* It is only for the calls that are open, so a failure takes nothing from the rest. */
	struct pc_session_info holder = { 0 };
	int64_t lifetime_ns = pc_request_find(channel, ret->session, NULL, &scratch, &holder) != 0
	                              ? -1
	                      : holder.has_ended ? (int64_t)holder.elapsed_ns
	                                         : INT64_MAX;
	sums->arena->has_failed |= scratch.has_failed;
	return add_table(sums, fds.fd[0], lifetime_ns);
}

void pc_taken_tables_clear(struct pc_taken_tables *taken)
{
	pc_arena_clear(&taken->arena);
	*taken = (struct pc_taken_tables){ 0 };
}

/* Until this has succeeded, no other table may be fetched, or that one could be added twice. */
static int stop_taken(struct pc_channel *channel, struct pc_taken_tables *taken)
{
	int r = taken->unstopped ? pc_request_stop(channel, taken->unstopped) : 0;

	if (r != 0 && r != -ESRCH)
		return r;
	taken->unstopped = 0;
	return 0;
}

int pc_request_surplus_table(struct pc_channel *channel, uint64_t session,
                             struct pc_taken_tables *taken)
{
	struct table_answer answer = { 0 };

	taken->sums.arena = &taken->arena;
	int r = pc_arena_check(&taken->arena);
	if (r == 0)
		r = stop_taken(channel, taken);
	if (r == 0)
		r = add_next_table(channel, (struct table_query){ session, 0, true }, &taken->sums,
		                   &answer);
	if (r != 0 || !answer.session)
		return r;
	taken->count++;
	taken->unstopped = answer.session;
	return 1;
}

int pc_request_regions(struct pc_channel *channel, struct pc_taken_tables *taken,
                       struct pc_result *result)
{
	struct pc_region_sums sums = { .arena = result->arena };
	struct table_answer answer = { 0 };
	uint64_t n_taken = taken ? taken->count : 0;

	int r = n_taken ? stop_taken(channel, taken) : 0;
	if (n_taken)
		pc_region_sums_add_sums(&sums, &taken->sums);
	for (bool is_first = true; r == 0 && (is_first || answer.session); is_first = false)
		r = add_next_table(channel,
		                   (struct table_query){ result->session, answer.session, false },
		                   &sums, &answer);
	if (r != 0)
		return r;

	/* To the daemon, and so to any other reader, a table that was taken is lost. */
	pc_name_sums_add(sums.arena, &sums.dropped, "lost_tables",
	                 (int64_t)(answer.n_lost - MIN(answer.n_lost, n_taken)));
	return pc_region_sums_finish(&sums, result);
}
