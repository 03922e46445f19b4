#include "daemon/bpf/columns.h"

#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "proto/cpuset.h"
#include "proto/error.h"

enum {
	LETTING_GO_MS = 100, /* a few of RCU's grace periods */
};

/* A bit for each column. One that is not held may still be the last daemon's. */
static uint64_t held[PC_CPUS_MAX];

/*
 * The groups that have columns, and the daemon itself while it starts. During a start the fd store
 * may have the last daemon's links, beside which older kernels would not attach the program again.
 */
static size_t n_users = 1;

_Static_assert(COLUMNS < 64, "a word has a bit for each");

static uint64_t bits_of(const struct columns *columns)
{
	return ((UINT64_C(2) << columns->n_members) - 1) << columns->first;
}

static uint32_t key_of(int cpu, unsigned column)
{
	return (uint32_t)cpu * COLUMNS + column;
}

static unsigned find_room(const struct cpu_state *cpu, size_t size)
{
	for (unsigned end = 1, n_free = 0; end < COLUMNS; end++) {
		n_free = cpu->columns[end].role == COLUMN_FREE ? n_free + 1 : 0;
		if (n_free == size)
			return end + 1 - n_free;
	}
	return 0;
}

static void count_columns(struct cpu_state *cpu)
{
	unsigned count = COLUMNS;

	while (count && cpu->columns[count - 1].role == COLUMN_FREE)
		count--;
	cpu->n_columns = count;
}

static void set_roles(const struct columns *columns)
{
	struct cpu_state *cpu = &program.cpus[columns->cpu];

	for (unsigned i = 0; i <= columns->n_members; i++)
		cpu->columns[columns->first + i].role = i == 0   ? COLUMN_MISSED_TIME
		                                        : i == 1 ? COLUMN_LEADER
		                                                 : COLUMN_MEMBER;
	count_columns(cpu);
}

int columns_hold(struct columns *columns, int cpu, size_t n_members, unsigned first)
{
	if (columns->holders) {
		columns->holders++;
		return 0;
	}

	struct columns taken = { cpu, first ? first : find_room(&program.cpus[cpu], 1 + n_members),
		                 (unsigned)n_members, 1 };
	if (!taken.first || taken.first >= COLUMNS || n_members >= COLUMNS - taken.first ||
	    (held[cpu] & bits_of(&taken)))
		return pc_fail(-ENOSPC, "the BPF program has room for %d events and groups in all",
		               COLUMNS - 1);
	int r = program_attach();
	if (r < 0)
		return r;

	set_roles(&taken);
	held[cpu] |= bits_of(&taken);
	n_users++;
	*columns = taken;
	return 0;
}

/* The map has a reference to each event, which would keep it open. */
static void clear_event(int cpu, unsigned column)
{
	bpf_map_delete_elem(program.fds[PART_EVENTS], &(uint32_t){ key_of(cpu, column) });
}

/* Returns whether any was in use. */
static bool free_columns(int number, uint64_t bits)
{
	struct cpu_state *cpu = &program.cpus[number];
	bool any = false;

	for (unsigned i = 1; i < COLUMNS; i++) {
		if ((bits >> i & 1) && cpu->columns[i].role != COLUMN_FREE) {
			cpu->columns[i].role = COLUMN_FREE;
			clear_event(number, i);
			any = true;
		}
	}
	count_columns(cpu);
	held[number] &= ~bits;
	return any;
}

static void drop_user(void)
{
	if (!--n_users)
		program_detach();
}

void columns_release(struct columns *columns)
{
	if (--columns->holders || program.is_handed_on)
		return;
	free_columns(columns->cpu, bits_of(columns));
	drop_user();
}

/* A failure leaves a column with no event, and so shows as missed time. */
void columns_set_events(const struct columns *columns, const int *fds)
{
	if (!columns->holders)
		return;
	/* The program finds no event, and so forgets the last readings of any earlier one. */
	program_flush(columns->cpu);
	/* The leader goes last, and only if all the others are there. */
	for (unsigned i = columns->n_members; i--;)
		if (bpf_map_update_elem(program.fds[PART_EVENTS],
		                        &(uint32_t){ key_of(columns->cpu, columns->first + 1 + i) },
		                        &fds[i], BPF_ANY) < 0)
			break;
	program_flush(columns->cpu);
}

/* The map lets go of an event only after a while, during which it must not take a counter. */
void columns_clear_events(const struct columns *columns, int leader)
{
	if (!columns->n_members || program.is_handed_on)
		return;
	ioctl(leader, PERF_EVENT_IOC_DISABLE, PERF_IOC_FLAG_GROUP);
	if (!columns->holders)
		return;
	program_flush(columns->cpu);
	for (unsigned i = 0; i < columns->n_members; i++)
		clear_event(columns->cpu, columns->first + 1 + i);
}

void columns_note_pause(const struct columns *columns, bool is_paused)
{
	if (!columns->holders)
		return;

	struct column *leader = &program.cpus[columns->cpu].columns[columns->first + 1];
	if (leader->pauses % 2 != is_paused)
		__atomic_add_fetch(&leader->pauses, 1, __ATOMIC_SEQ_CST);
}

void columns_sweep(void)
{
	bool any = false;

	for (int cpu = 0; program.id && cpu < program.n_cpus; cpu++)
		any |= free_columns(cpu, ~held[cpu]);
	/* A killed daemon's watches hold their counters until the map has let go of them. */
	if (any)
		usleep(LETTING_GO_MS * 1000);
}

void columns_end_start(void)
{
	drop_user();
}
