/*
 * Stands where the kernel would get a forwarded attr. It goes by the header's own names for the
 * fields, and by what the kernel asks a capability for, and shares no list with the opener.
 */
#include "tests/fuzz/forwarded_attr_checks.h"

#include "daemon/opener/allow.h"
#include "daemon/opener/perf.h"
#include "tests/fuzz/fuzz.h"

const struct opener_request *request_under_test;

__typeof__(perf_open_attr) __wrap_perf_open_attr;

static void require_user_mode(const struct perf_event_attr *attr)
{
	REQUIRE(attr->exclude_kernel);
	REQUIRE(attr->exclude_callchain_kernel || !(attr->sample_type & PERF_SAMPLE_CALLCHAIN));
	REQUIRE(!(attr->sample_type &
	          (PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_AUX |
	           PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_PHYS_ADDR)));
	REQUIRE(!attr->namespaces && !attr->ksymbol && !attr->bpf_event && !attr->text_poke &&
	        !attr->cgroup && !attr->aux_output);
	/* sigtrap, and all that later kernels have added. */
	REQUIRE(pc_attr_flags(attr) >> 37 == 0);
}

static void require_counting(const struct perf_event_attr *attr)
{
	REQUIRE(!attr->sample_period && !attr->freq && !attr->inherit_stat);
	REQUIRE(!attr->mmap && !attr->mmap2 && !attr->mmap_data && !attr->comm && !attr->task &&
	        !attr->context_switch);
}

int __wrap_perf_open_attr(struct perf_event_attr attr, struct perf_target where, int leader,
                          struct pc_fds *fds)
{
	uint32_t grants = request_under_test->client.grants;

	(void)leader, (void)fds;
	REQUIRE(grants & GRANT_FORWARD);
	REQUIRE(where.pid > 0 && !where.flags);
	REQUIRE(!attr.pinned && !attr.exclusive && !attr.precise_ip);
	REQUIRE(!attr.bp_type && !attr.branch_sample_type && !attr.sample_regs_intr &&
	        !attr.aux_watermark && !attr.aux_sample_size);
	REQUIRE(attr.type == PERF_TYPE_SOFTWARE ||
	        allow_is_on_core(&(struct encoding){ .type = attr.type }));
	/* Intel's AnyThread counts the sibling's work too. */
	REQUIRE(attr.type != PERF_TYPE_RAW || !(attr.config >> 21 & 1));
	require_user_mode(&attr);
	if (!(grants & GRANT_FORWARD_SAMPLING))
		require_counting(&attr);
	return 0;
}
