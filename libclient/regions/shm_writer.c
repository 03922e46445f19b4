#include "libclient/regions/shm_writer.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "libclient/requests/no_events.h"
#include "libclient/requests/read.h"
#include "libclient/requests/sessions.h"
#include "libclient/results/metric.h"
#include "libclient/support/job_environment.h"
#include "libclient/support/reentry.h"

enum {
	/* Beyond these, a new thread shares the call tree of one that has exited. */
	OWN_THREAD_TREES = 4096,
};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct pc_shm_writer *_Atomic the_writer;
static pid_t first_pid;

/* A leak checker does not look into the writer's mapping, and would fail the program. */
static const void *volatile kept_blocks;

__attribute__((constructor(101))) static void note_first_pid(void)
{
	first_pid = getpid();
}

static const char *papi_events;
int (*pc_papi_writer)(const struct pc_result *result);

void pc_papi_take_regions(const char *events, int (*write)(const struct pc_result *result))
{
	papi_events = events;
	pc_papi_writer = write;
}

static void describe_process(struct pc_table_header *table)
{
	table->pid = getpid();
	table->rank = pc_own_rank();
	snprintf(table->job, sizeof(table->job), "%s", pc_own_job());
	snprintf(table->program, sizeof(table->program), "%s", program_invocation_short_name);
}

/* Threads that do this at once write the same bytes. */
void pc_table_event_make_partial(struct pc_table_event *event, const char *reason)
{
	if (event->status == PC_PARTIAL && strcmp(event->reason, reason) == 0)
		return;
	memcpy(event->reason, reason, strlen(reason) + 1);
	__atomic_store_n(&event->status, PC_PARTIAL, __ATOMIC_RELEASE);
}

static int describe_event(struct pc_table_header *table, size_t index,
                          const struct pc_event_row *row)
{
	struct pc_table_event *event = &table->events[index];
	struct pc_value value = row->value;
	struct pc_counter *app_counter;

	int r = pc_app_find(value.event, &app_counter);
	snprintf(event->name, sizeof(event->name), "%s", value.event);
	snprintf(event->reason, sizeof(event->reason), "%s",
	         app_counter ? PC_REASON_UNPUBLISHED : value.reason);
	snprintf(event->unit, sizeof(event->unit), "%s", value.unit);
	snprintf(event->mode, sizeof(event->mode), "%s", value.mode);
	event->scale = value.scale;
	event->status = value.status;
	event->term_of = row->term_of;
	if (row->term_of && row->term_of <= index) {
		pc_table_event_make_partial(event, PC_REASON_ONE_TERM);
		pc_table_event_make_partial(&table->events[row->term_of - 1], PC_REASON_ONE_TERM);
	}
	return r;
}

static void describe_ratios(struct pc_table_header *table, struct pc_formulas formulas)
{
	struct pc_table_metric *metric = table->metrics;

	PC_FOR_EACH (formula, formulas) {
		const struct pc_formula *given = *formula;

		if (*given->text || metric == table->metrics + PC_TABLE_RATIOS_MAX)
			continue;
		snprintf(metric->name, sizeof(metric->name), "%s", given->name);
		snprintf(metric->numerator, sizeof(metric->numerator), "%s", given->numerator);
		snprintf(metric->denominator, sizeof(metric->denominator), "%s",
		         given->denominator);
		snprintf(metric->unit, sizeof(metric->unit), "%s", given->unit);
		metric->numerator_row = (uint8_t)(given->n_rows ? given->rows[0] + 1 : 0);
		metric->denominator_row = (uint8_t)(given->n_rows ? given->rows[1] + 1 : 0);
		metric++->scale = given->scale;
	}
}

static int map_table(struct pc_shm_writer *writer, const struct pc_session_info *session,
                     const struct pc_fds *fds)
{
	if (fds->count != 1 || session->rows.size > PC_EVENTS_MAX)
		return pc_fail(-EPROTO, "pcd sent no region table; upgrade it");

	struct pc_table_header *table =
		mmap(NULL, PC_TABLE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fds->fd[0], 0);
	if (table == MAP_FAILED)
		return pc_fail(-ENOMEM,
		               "cannot map the region table: %m; it needs %d MiB of address space",
		               PC_TABLE_SIZE >> 20);
	madvise(table, PC_TABLE_SIZE, MADV_DONTFORK);
	madvise(table, PC_TABLE_SIZE, MADV_DONTDUMP);

	describe_process(table);
	describe_ratios(table, session->formulas);
	for (size_t i = 0; i < session->rows.size; i++) {
		int r = describe_event(table, i, &session->rows.items[i]);

		if (r < 0) {
			munmap(table, PC_TABLE_SIZE);
			return r;
		}
	}
	table->n_events = (uint32_t)session->rows.size;
	__atomic_store_n(&table->magic, PC_TABLE_MAGIC, __ATOMIC_RELEASE);

	writer->table = table;
	writer->n_events = session->rows.size;
	snprintf(writer->note, sizeof(writer->note), "%s",
	         session->notes.size ? session->notes.items[0] : "");
	return 0;
}

/* Settled now, because the program may change its folder and its environment. */
static void note_output(struct pc_shm_writer *writer)
{
	const char *output = secure_getenv("PC_OUTPUT");
	char folder[PATH_MAX] = ".";

	if (!output)
		output = "";
	writer->was_asked_for_file = *output != '\0';
	if (*output != '/' && !getcwd(folder, sizeof(folder)))
		memcpy(folder, ".", sizeof("."));
	snprintf(writer->output, sizeof(writer->output), "%s%s%s", *output == '/' ? "" : folder,
	         *output == '/' ? "" : "/", output);
}

/* The daemon takes an empty list for the default one, and opens nothing for a program's counter. */
static struct pc_session_options choose_events(bool counts_nothing)
{
	if (papi_events)
		return (struct pc_session_options){ .events = papi_events };
	if (counts_nothing)
		return (struct pc_session_options){ .events = PC_APP_PREFIX "none", .metrics = "" };
	return (struct pc_session_options){ .events = pc_default_events(),
		                            .metrics = secure_getenv("PC_METRICS") };
}

static int open_table(struct pc_shm_writer *writer)
{
	bool counts_nothing = !papi_events && pc_events_are_none();
	struct pc_start start = {
		.options = choose_events(counts_nothing),
		.role = PC_ROLE_REGIONS,
		.must_be_heard = !writer->state,
	};
	PC_AUTO(pc_channel_close) struct pc_channel channel = { 0 };
	PC_AUTO(pc_arena_clear) struct pc_arena arena = { 0 };
	PC_AUTO(pc_fds_close) struct pc_fds fds = { 0 };
	struct pc_session_info session;

	start.options.flags = PC_SESSION_KEEP;
	int r = pc_request_start(&channel, &start, &arena, &session, &fds);
	if (r != 0)
		return r;
	if (counts_nothing)
		session.rows.size = 0;
	pc_formulas_add_all(&writer->arena, &writer->formulas, session.formulas);
	kept_blocks = writer->arena.blocks;
	r = pc_arena_check(&writer->arena);
	if (r < 0 || (r = map_table(writer, &session, &fds)) < 0) {
		pc_request_stop(&channel, session.id);
		return r;
	}

	writer->session = session.id;
	writer->epoch = channel.epoch;
	snprintf(writer->events, sizeof(writer->events), "%s",
	         session.formulas.size ? session.events : start.options.events);
	note_output(writer);
	writer->is_for_papi = papi_events;
	writer->is_in_forked_child = first_pid && first_pid != getpid();
	writer->started_date_ns = pc_date_ns();
	writer->started_ns = pc_now_ns();
	return 1;
}

static void alloc_writer(void)
{
	/* A zeroed mutex is an unlocked one, which is just what a forked child needs. */
	the_writer = pc_alloc_unforked(sizeof(struct pc_shm_writer));
}

static bool should_try(const struct pc_shm_writer *writer)
{
	return !writer->state ||
	       (writer->state == -ETIMEDOUT && pc_now_ns() >= writer->next_try_ns);
}

/* Whatever becomes of a daemon that did not answer, the first failure is the one to report. */
static void start(struct pc_shm_writer *writer)
{
	PC_INSIDE;

	pthread_mutex_lock(&writer->lock);
	if (should_try(writer)) {
		int state = open_table(writer);

		if (state < 0 && !writer->state) {
			snprintf(writer->failure, sizeof(writer->failure), "%s",
			         pc_error_message());
			pc_warn(PC_TOPIC_FAILURE, "regions are not counted%s: %s",
			        state == -ETIMEDOUT ? " for now" : "", writer->failure);
		}
		writer->is_late = writer->state;
		writer->next_try_ns = pc_now_ns() + PC_RETRY_MS * PC_NS_PER_MS;
		if (!writer->is_late || !pc_daemon_is_away(state))
			writer->state = state;
	}
	pthread_mutex_unlock(&writer->lock);
}

int pc_shm_writer_get(struct pc_shm_writer **ret)
{
	if (!the_writer) {
		PC_INSIDE;

		pthread_once(&once, alloc_writer);
	}

	struct pc_shm_writer *writer = the_writer;
	if (!writer)
		return pc_fail_no_memory();
	if (should_try(writer))
		start(writer);

	int state = writer->state;
	if (state < 0) {
		pc_error_point_to(writer->failure);
		return state;
	}
	*ret = writer;
	return 0;
}

struct pc_shm_writer *pc_shm_writer_if_any(void)
{
	struct pc_shm_writer *writer = the_writer;

	return writer && writer->state > 0 ? writer : NULL;
}

void pc_shm_writer_open_counters(const struct pc_shm_writer *writer,
                                 struct pc_self_counters *counters, enum pc_scope scope)
{
	if (writer->n_events)
		pc_self_counters_open(counters,
		                      (struct pc_counters_request){ writer->events, scope, true,
		                                                    writer->n_events });
	else
		pc_self_counters_open_none(counters);
}

struct pc_record *pc_shm_writer_claim(struct pc_shm_writer *writer, size_t count)
{
	size_t capacity = pc_table_capacity(PC_TABLE_SIZE, writer->n_events);
	uint32_t *claimed = &writer->table->n_records;

	if (__atomic_load_n(claimed, __ATOMIC_RELAXED) >= capacity)
		return NULL;
	uint32_t index = __atomic_fetch_add(claimed, (uint32_t)count, __ATOMIC_RELAXED);
	return index + count <= capacity ? pc_table_record(writer->table, writer->n_events, index)
	                                 : NULL;
}

uint32_t pc_shm_writer_index(const struct pc_shm_writer *writer, const struct pc_record *record)
{
	return (uint32_t)((size_t)((const char *)record - (const char *)(writer->table + 1)) /
	                  pc_record_size(writer->n_events));
}

void pc_shm_writer_note_drop(struct pc_shm_writer *writer, enum pc_drop why)
{
	__atomic_fetch_add(&writer->table->dropped[why], 1, __ATOMIC_RELAXED);
}

static struct pc_record **idle_trees(struct pc_shm_writer *writer, enum pc_record_kind kind)
{
	return kind == PC_RECORD_THREAD ? &writer->idle_threads : &writer->idle_tasks;
}

struct pc_record *pc_shm_writer_take_tree(struct pc_shm_writer *writer, enum pc_record_kind kind)
{
	struct pc_record **idle = idle_trees(writer, kind), *root;

	pthread_mutex_lock(&writer->lock);
	bool has_room = writer->n_thread_trees < OWN_THREAD_TREES &&
	                __atomic_load_n(&writer->table->n_records, __ATOMIC_RELAXED) <
	                        pc_table_capacity(PC_TABLE_SIZE, writer->n_events) / 2;

	if (*idle && (kind == PC_RECORD_TASKS || (kind == PC_RECORD_THREAD && !has_room))) {
		root = *idle;
		*idle = root->successor;
		__atomic_store_n(&root->tid, 0, __ATOMIC_RELAXED);
	} else if ((root = pc_shm_writer_claim(writer, 1))) {
		root->tid = kind == PC_RECORD_THREAD ? gettid() : 0;
		writer->n_thread_trees += kind == PC_RECORD_THREAD;
		__atomic_store_n(&root->kind, kind, __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(&writer->lock);
	return root;
}

void pc_shm_writer_return_tree(struct pc_shm_writer *writer, struct pc_record *root)
{
	PC_INSIDE;
	struct pc_record **idle = idle_trees(writer, root->kind);

	pthread_mutex_lock(&writer->lock);
	root->successor = *idle;
	*idle = root;
	pthread_mutex_unlock(&writer->lock);
}
