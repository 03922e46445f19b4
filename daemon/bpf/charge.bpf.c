/* The program that charges each CPU's counters to cgroups. maps.h explains the model. */
#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "daemon/bpf/maps.h"

/* bpf_perf_event_read() returns a count, or else a negative errno. */
#define FIRST_ERROR ((__u64)-4095)

/* The few fields that it needs. libbpf finds them in the running kernel's BTF. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct kernfs_node {
	__u64 id;
};

struct cgroup_root {
	int hierarchy_id;
};

struct cgroup {
	int level;
	struct cgroup_root *root;
	struct kernfs_node *kn;
	struct cgroup *ancestors[1];
};

struct cgroup___before_6_1 {
	__u64 ancestor_ids[1];
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct task_struct {
	struct css_set *cgroups;
};
#pragma clang attribute pop

/* The daemon sizes the first two for the machine's CPUs. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(map_flags, BPF_F_PRESERVE_ELEMS);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} pcd_events SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct cpu_state);
} pcd_cpus SEC(".maps");

/* By the cgroup's id, which is its folder's inode number. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, ROWS_MAX);
	__type(key, __u64);
	__type(value, struct row);
} pcd_rows SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, BIRTHS_SIZE);
} pcd_births SEC(".maps");

/*
 * These are not static, so that the verifier follows each once, and not once for each call. Indexes
 * have 64 bits throughout, since it loses their bounds when they are widened.
 */
int read_columns(struct cpu_state *cpu, __u64 first_key);
int add_growth(const struct cpu_state *cpu, __u64 cgroup);

static __always_inline __u64 lesser(__u64 a, __u64 b)
{
	return a < b ? a : b;
}

/* Stores a new reading, and returns its growth. */
static __always_inline __u64 advance(__u64 *last, __u64 now)
{
	__u64 growth = now - *last;

	*last = now;
	return growth;
}

static __always_inline void read_member(struct column *member, __u64 key)
{
	__u64 value = bpf_perf_event_read(&pcd_events, key);
	bool was_read = value < FIRST_ERROR;

	member->growth = was_read && member->was_read ? value - member->value : 0;
	member->value = value;
	member->was_read = was_read;
}

/*
 * A group's own times tell exactly what the kernel kept from it. They stand still while it is
 * paused or closed, and only then is the program's clock used, which never quite agrees with them.
 */
static __always_inline void read_leader(struct column *leader, const struct column *time, __u64 key)
{
	struct column *missed_time = leader - 1;
	struct bpf_perf_event_value now;
	long error = bpf_perf_event_read_value(&pcd_events, key, &now, sizeof(now));
	__u64 enabled_ns = advance(&leader->enabled_ns, now.enabled);
	__u64 running_ns = advance(&leader->running_ns, now.running);
	__u32 pauses = *(volatile __u16 *)&leader->pauses;

	leader->growth = advance(&leader->value, now.counter);
	if (error || pauses != leader->steady_at || !enabled_ns) {
		if (error || !leader->was_read)
			leader->growth = running_ns = 0;
		running_ns = lesser(running_ns, time->growth);
		enabled_ns = time->growth;
		leader->was_read = !error;
		leader->steady_at = error || pauses % 2 ? NOT_STEADY : pauses;
	}
	missed_time->growth = lesser(enabled_ns - running_ns, time->growth);
}

/* Members share their leader's times, and reading those is a third of the cost. */
__noinline int read_columns(struct cpu_state *cpu, __u64 first_key)
{
	if (!cpu)
		return 0;
	struct column *time = &cpu->columns[COLUMN_OF_TIME], *column = time + 1;

	time->growth = advance(&time->value, bpf_ktime_get_ns());
#pragma nounroll
	for (__u64 i = 1; i < COLUMNS && i < cpu->n_columns; i++, column++) {
		if (column->role == COLUMN_MISSED_TIME && i + 1 < COLUMNS)
			read_leader(++column, time, first_key + ++i);
		else if (column->role == COLUMN_MEMBER)
			read_member(column, first_key + i);
	}
	return 0;
}

__noinline int add_growth(const struct cpu_state *cpu, __u64 cgroup)
{
	struct row *row = bpf_map_lookup_elem(&pcd_rows, &cgroup);

	if (!row || !cpu)
		return 0;
	__u64 n_columns = cpu->n_columns;
#pragma nounroll
	for (__u64 i = 1; i < COLUMNS && i < n_columns; i++)
		row->columns[i] += cpu->columns[i].growth;
	row->columns[COLUMN_OF_TIME] += cpu->columns[COLUMN_OF_TIME].growth;
	return 0;
}

/* The verifier allows no direct load from an array at a struct's end. */
#define ELEMENT(owner, array, index)                                                          \
	({                                                                                    \
		__u32 offset =                                                                \
			__builtin_preserve_field_info((owner)->array, BPF_FIELD_BYTE_OFFSET); \
		__u64 element;                                                                \
		bpf_probe_read_kernel(&element, sizeof(element),                              \
		                      (char *)(owner) + offset + (index) * sizeof(element));  \
		element;                                                                      \
	})

static __always_inline __u64 ancestor_id(struct cgroup *cgroup, __u64 level)
{
	struct cgroup___before_6_1 *old = (void *)cgroup;

	if (bpf_core_field_exists(old->ancestor_ids))
		return ELEMENT(old, ancestor_ids, level);

	struct cgroup *ancestor = (void *)ELEMENT(cgroup, ancestors, level);
	return BPF_CORE_READ(ancestor, kn, id);
}

/* They are noted now, since the task may have been moved by the time that it is charged. */
static __always_inline void note_charged(struct cpu_state *cpu, struct cgroup *cgroup)
{
	__u64 depth = cgroup->level, levels = cpu->levels;

	cpu->cgroup = cgroup->kn->id;
	cpu->n_charged = 0;
#pragma nounroll
	for (__u64 level = 1; level < LEVELS && level <= depth; level++) {
		if (levels >> level & 1) {
			__u64 id = level == depth ? cpu->cgroup : ancestor_id(cgroup, level);

			cpu->charged[cpu->n_charged++ % LEVELS] = id;
		}
	}
}

/* Charges what has been counted since the last time. From here on, the task runs on this CPU. */
static __always_inline int charge(struct task_struct *task, bool even_in_same_cgroup)
{
	struct cgroup *cgroup = task->cgroups->dfl_cgrp;
	__u32 number = bpf_get_smp_processor_id();
	struct cpu_state *cpu = bpf_map_lookup_elem(&pcd_cpus, &number);

	/* An interrupt may come while it runs for a flush or a move. */
	if (!cpu || (cpu->cgroup == cgroup->kn->id && !even_in_same_cgroup) || cpu->is_busy)
		return 0;
	*(volatile __u32 *)&cpu->is_busy = true;

	/* Between two cgroups that both lie above all rows, no event needs reading. */
	if (cpu->n_charged || even_in_same_cgroup || cgroup->level >= cpu->first_level)
		read_columns(cpu, (__u64)number * COLUMNS);
#pragma nounroll
	for (__u64 i = 0; i < LEVELS && i < cpu->n_charged; i++)
		add_growth(cpu, cpu->charged[i]);
	note_charged(cpu, cgroup);

	*(volatile __u32 *)&cpu->is_busy = false;
	return 0;
}

int pcd_switch(void **arguments);
int pcd_move(void *context);
int pcd_flush(void *context);
int pcd_mkdir(void **arguments);

/* Its arguments are whether it preempts, the previous task, and the next. */
SEC("tp_btf/sched_switch") int pcd_switch(void **arguments)
{
	return charge(arguments[2], false);
}

/* This runs wherever the current task may have a new cgroup: program.c lists the places. */
SEC("raw_tp/move") int pcd_move(void *context __attribute__((unused)))
{
	return charge(bpf_get_current_task_btf(), false);
}

/* The daemon runs this on a CPU before it reads a row. */
SEC("raw_tp/flush") int pcd_flush(void *context __attribute__((unused)))
{
	return charge(bpf_get_current_task_btf(), true);
}

/* The ring's size is what limits the rows that the daemon has not heard of. */
SEC("tp_btf/cgroup_mkdir") int pcd_mkdir(void **arguments)
{
	struct cgroup *cgroup = arguments[0];
	__u32 number = bpf_get_smp_processor_id();
	struct cpu_state *cpu = bpf_map_lookup_elem(&pcd_cpus, &number);
	__u32 level = cgroup->level;
	struct row zeros = { 0 };

	/* The hierarchies of cgroup v1 come here too, with ids of their own. */
	if (!cpu || cgroup->root->hierarchy_id || level >= LEVELS ||
	    !(cpu->birth_levels >> level & 1))
		return 0;
	struct birth *birth = bpf_ringbuf_reserve(&pcd_births, sizeof(*birth), 0);
	if (!birth)
		return 0;

	__u64 id = birth->cgroup = cgroup->kn->id;
	birth->time_ns = bpf_ktime_get_ns();
	bpf_probe_read_kernel_str(birth->path, sizeof(birth->path), arguments[1]);
	if (bpf_map_update_elem(&pcd_rows, &id, &zeros, BPF_NOEXIST) == 0)
		bpf_ringbuf_submit(birth, 0);
	else
		bpf_ringbuf_discard(birth, 0);
	return 0;
}

/* The kernel offers these helpers only to programs whose licence suits the GPL. */
char licence[] SEC("license") = "Dual MIT/GPL";
