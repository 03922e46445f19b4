#include "daemon/forwarding/attr.h"

#include <sys/param.h>

#include "daemon/counting/core_pmu.h"
#include "proto/error.h"

/* The user, kernel, interrupt and enable bits of a raw event. The kernel sets those by itself. */
#ifdef __x86_64__
#define IGNORED_RAW_BITS UINT64_C(0x530000)
#else
#define IGNORED_RAW_BITS UINT64_C(0)
#endif

/* Moves a field out of the attr, so that what is left at the end is what has no place. */
#define TAKE(field)                                 \
	__extension__({                             \
		__typeof__(field) taken_ = (field); \
		(field) = 0;                        \
		taken_;                             \
	})

/* Programs ask for these as a matter of course, and would give up or do worse if refused. */
static void ask_for_less(struct perf_event_attr *attr, bool leads)
{
	/* The client tells its user if the group then loses time. No member may be pinned. */
	if (leads)
		attr->pinned = 0;
	if (attr->type == PERF_TYPE_SOFTWARE)
		attr->precise_ip = 0;
	attr->ksymbol = attr->bpf_event = 0;
	if (attr->exclude_kernel)
		attr->exclude_callchain_kernel = 1;
	if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE &&
	    encoding_is_on_core(&(struct encoding){ .type = attr->type }))
		attr->config &= ~IGNORED_RAW_BITS;
}

/* The opener refuses these too, but cannot say which it was. */
static const char *well_known_refusal(const struct perf_event_attr *attr)
{
	if (attr->precise_ip)
		return "precise_ip, as perf's :p asks for";
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return "branch stacks, as perf's -b asks for";
	return attr->exclusive ? "exclusive events" : NULL;
}

static size_t first_set_byte(const uint8_t *bytes, size_t from, size_t size)
{
	while (from < size && !bytes[from])
		from++;
	return from;
}

int forwarded_attr_parse(const uint8_t *bytes, size_t size, bool leads, struct opener_request *ret)
{
	struct perf_event_attr attr = { 0 };

	if (size < PERF_ATTR_SIZE_VER0)
		return pc_fail(-EINVAL, "the perf_event_attr has only %zu bytes", size);
	memcpy(&attr, bytes, MIN(size, sizeof(attr)));
	ask_for_less(&attr, leads);
	if (attr.exclude_kernel && well_known_refusal(&attr))
		return pc_fail(-EINVAL, "pcd does not forward %s", well_known_refusal(&attr));

	ret->n_events = 1;
	ret->events[0] = (struct encoding){
		TAKE(attr.type),
		PC_MODE_USER,
		{ TAKE(attr.config), TAKE(attr.config1), TAKE(attr.config2) },
	};
	ret->forwarded = (struct forwarded_fields){
		.flags = pc_attr_flags(&attr),
		.read_format = TAKE(attr.read_format),
		.sample_period = TAKE(attr.sample_period),
		.sample_type = TAKE(attr.sample_type),
		.sample_regs_user = TAKE(attr.sample_regs_user),
		.sample_stack_user = TAKE(attr.sample_stack_user),
		.wakeup_events = TAKE(attr.wakeup_events),
		.clockid = TAKE(attr.clockid),
		.sample_max_stack = TAKE(attr.sample_max_stack),
	};
	pc_attr_set_flags(&attr, 0);
	attr.size = 0;

	size_t left = first_set_byte((const uint8_t *)&attr, 0, sizeof(attr));
	if (left == sizeof(attr))
		left = first_set_byte(bytes, left, size);
	if (left < size)
		return pc_fail(-EINVAL, "pcd does not forward the field at byte %zu of the attr",
		               left);
	return 0;
}
