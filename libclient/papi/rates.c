/* The calls that need no event set, because each thread has one for them: rates, and old counters.
 */
#include <string.h>

#include "libclient/papi/eventset.h"
#include "libclient/papi/library.h"

enum use {
	USE_NONE,
	USE_COUNTERS,
	USE_FLOPS,
	USE_IPC,
	USE_EPC,
};

struct moment {
	long long real_ns, cpu_ns;
	long long values[3];
};

static _Thread_local struct {
	enum use use;
	int set, first_code;
	unsigned shutdowns; /* as when the set was made */
	struct moment start, last;
} own;

/* After a fork or PAPI_shutdown(), the set has gone. */
static enum use current_use(void)
{
	int state = 0;

	if (own.use && (own.shutdowns != papi_shutdowns || PAPI_state(own.set, &state) != PAPI_OK ||
	                !(state & PAPI_RUNNING)))
		own.use = USE_NONE;
	return own.use;
}

static int finish(long long *values)
{
	int r = own.use ? PAPI_stop(own.set, values) : PAPI_OK;

	PAPI_cleanup_eventset(own.set);
	PAPI_destroy_eventset(&own.set);
	own.use = USE_NONE;
	return r;
}

static int begin(enum use use, const int *codes, int count)
{
	PAPI_library_init(PAPI_VER_CURRENT);
	own.set = PAPI_NULL;

	int r = PAPI_create_eventset(&own.set);
	for (int i = 0; r == PAPI_OK && i < count; i++)
		r = PAPI_add_event(own.set, codes[i]);
	if (r == PAPI_OK)
		r = PAPI_start(own.set);
	if (r != PAPI_OK) {
		finish(NULL);
		return papi_fail(r);
	}
	own.use = use;
	own.shutdowns = papi_shutdowns;
	own.first_code = codes[0];
	/* The old counters have no use for the times, and would count the reading of them. */
	if (use != USE_COUNTERS)
		own.start = own.last =
			(struct moment){ PAPI_get_real_nsec(), PAPI_get_virt_nsec(), { 0 } };
	return PAPI_OK;
}

int PAPI_num_counters(void)
{
	PAPI_library_init(PAPI_VER_CURRENT);
	return PAPI_num_hwctrs();
}

int PAPI_start_counters(int *codes, int count)
{
	if (!codes || count <= 0)
		return papi_fail(PAPI_EINVAL);
	return current_use() ? papi_fail(PAPI_EISRUN) : begin(USE_COUNTERS, codes, count);
}

static int check_counters(const long long *values, int count)
{
	if (current_use() != USE_COUNTERS)
		return papi_fail_loudly(PAPI_ENOTRUN, "call PAPI_start_counters() first");
	return values && count >= PAPI_num_events(own.set) ? PAPI_OK : papi_fail(PAPI_EINVAL);
}

int PAPI_accum_counters(long long *values, int count)
{
	int r = check_counters(values, count);

	return r == PAPI_OK ? PAPI_accum(own.set, values) : r;
}

int PAPI_read_counters(long long *values, int count)
{
	int r = check_counters(values, count);

	if (r != PAPI_OK || !values)
		return r;
	memset(values, 0, (size_t)PAPI_num_events(own.set) * sizeof(*values));
	return PAPI_accum(own.set, values);
}

/* It also ends the rate calls, as it used to. */
int PAPI_stop_counters(long long *values, int count)
{
	if (current_use() > USE_COUNTERS || (own.use && !count))
		return finish(NULL);

	int r = check_counters(values, count);
	return r == PAPI_OK ? finish(values) : r;
}

int PAPI_rate_stop(void)
{
	return current_use() > USE_COUNTERS ? finish(NULL) : papi_fail(PAPI_ENOEVNT);
}

/* What has happened since the last call. The first starts counting, and gives zeros. */
static int step(enum use use, const int *codes, int count, struct moment *ret)
{
	*ret = (struct moment){ 0 };
	if (current_use() == USE_COUNTERS)
		return papi_fail(PAPI_EISRUN);
	if (own.use && (own.use != use || own.first_code != codes[0]))
		finish(NULL);
	if (!own.use)
		return begin(use, codes, count);

	struct moment now = { 0 };
	int r = PAPI_read(own.set, now.values);
	if (r != PAPI_OK)
		return r;
	now.real_ns = PAPI_get_real_nsec();
	now.cpu_ns = PAPI_get_virt_nsec();

	*ret = (struct moment){ now.real_ns - own.last.real_ns,
		                now.cpu_ns - own.last.cpu_ns,
		                { 0 } };
	for (int i = 0; i < count; i++)
		ret->values[i] = now.values[i] - own.last.values[i];
	own.last = now;
	return PAPI_OK;
}

static float ratio(long long above, long long below)
{
	return below ? (float)((double)above / (double)below) : 0;
}

static int report(int result, const struct moment *change, float *real_s, float *cpu_s,
                  long long *count)
{
	*real_s = ratio(change->real_ns, PC_NS_PER_S);
	*cpu_s = ratio(change->cpu_ns, PC_NS_PER_S);
	*count = change->values[0];
	return result;
}

static int millions_of(int code, bool is_total, float *real_s, float *cpu_s, long long *count,
                       float *millions)
{
	struct moment change;

	if (!real_s || !cpu_s || !count || !millions)
		return papi_fail(PAPI_EINVAL);
	int r = step(USE_FLOPS, &code, 1, &change);
	*millions = 1000 * ratio(change.values[0], change.cpu_ns);
	if (is_total && r == PAPI_OK)
		change = (struct moment){ own.last.real_ns - own.start.real_ns,
			                  own.last.cpu_ns - own.start.cpu_ns,
			                  { own.last.values[0] } };
	return report(r, &change, real_s, cpu_s, count);
}

int PAPI_flops_rate(int code, float *real_s, float *cpu_s, long long *count, float *millions)
{
	return code == PAPI_FP_OPS || code == PAPI_SP_OPS || code == PAPI_DP_OPS
	               ? millions_of(code, false, real_s, cpu_s, count, millions)
	               : papi_fail(PAPI_ENOEVNT);
}

int PAPI_flips_rate(int code, float *real_s, float *cpu_s, long long *count, float *millions)
{
	return code == PAPI_FP_INS || code == PAPI_VEC_SP || code == PAPI_VEC_DP
	               ? millions_of(code, false, real_s, cpu_s, count, millions)
	               : papi_fail(PAPI_ENOEVNT);
}

/* In the old calls, all but the rate is since the first call. */
int PAPI_flops(float *real_s, float *cpu_s, long long *count, float *millions)
{
	return millions_of(PAPI_FP_OPS, true, real_s, cpu_s, count, millions);
}

int PAPI_flips(float *real_s, float *cpu_s, long long *count, float *millions)
{
	return millions_of(PAPI_FP_INS, true, real_s, cpu_s, count, millions);
}

int PAPI_ipc(float *real_s, float *cpu_s, long long *instructions, float *ipc)
{
	struct moment change;

	if (!real_s || !cpu_s || !instructions || !ipc)
		return papi_fail(PAPI_EINVAL);
	int r = step(USE_IPC, (int[]){ PAPI_TOT_INS, PAPI_TOT_CYC }, 2, &change);
	*ipc = ratio(change.values[0], change.values[1]);
	return report(r, &change, real_s, cpu_s, instructions);
}

/* A CPU with no reference clock gives 0 for it, as in PAPI. */
int PAPI_epc(int code, float *real_s, float *cpu_s, long long *reference, long long *cycles,
             long long *count, float *per_cycle)
{
	int codes[] = { code ? code : PAPI_TOT_INS, PAPI_TOT_CYC, PAPI_REF_CYC };
	struct moment change;

	if (!real_s || !cpu_s || !reference || !cycles || !count || !per_cycle)
		return papi_fail(PAPI_EINVAL);
	int r = step(USE_EPC, codes, PAPI_query_event(PAPI_REF_CYC) == PAPI_OK ? 3 : 2, &change);
	*cycles = change.values[1];
	*reference = change.values[2];
	*per_cycle = ratio(change.values[0], change.values[1]);
	return report(r, &change, real_s, cpu_s, count);
}
