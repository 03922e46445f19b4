/* The compiler's own unwinder, since backtrace() would load a library inside a signal handler. */
#include <gperftools/profiler.h>
#include <stdbool.h>
#include <unwind.h>

struct walk {
	void **addresses;
	int depth, max_depth;
	long to_skip;
	bool seeks_interrupted;
};

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *frame, void *data)
{
	struct walk *walk = data;
	int was_interrupted = 0;
	_Unwind_Ptr address = _Unwind_GetIPInfo(frame, &was_interrupted);

	if (!address || walk->depth >= walk->max_depth)
		return _URC_END_OF_STACK;
	walk->seeks_interrupted &= !was_interrupted;
	if (!walk->seeks_interrupted && walk->to_skip-- <= 0)
		walk->addresses[walk->depth++] = (void *)address;
	return _URC_NO_REASON;
}

int ProfilerGetStackTrace(void **result, int max_depth, int skip_count, const void *context)
{
	/* The first frame is this function's. */
	struct walk walk = { .addresses = result,
		             .max_depth = max_depth,
		             .to_skip = context ? 0 : 1L + skip_count,
		             .seeks_interrupted = context };

	_Unwind_Backtrace(take_frame, &walk);
	return walk.depth;
}
