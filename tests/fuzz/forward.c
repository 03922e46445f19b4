/* A program's perf_event_attr, through the server's parser and the opener's checks, with each
 * grant. */
#include "daemon/forwarding/attr.h"
#include "daemon/opener/opener.h"
#include "tests/fuzz/forwarded_attr_checks.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* As root, since the task is only a means to reach the kernel. */
	static const uint32_t grants[] = { ~(GRANT_FORWARD | GRANT_FORWARD_SAMPLING),
		                           ~GRANT_FORWARD_SAMPLING, UINT32_MAX };

	for (size_t i = 0; i < 2 * PC_LENGTH(grants); i++) {
		struct opener_request request = {
			.operation = OPEN_FORWARDED,
			.client = { .pid = getpid(), .grants = grants[i / 2] },
			.pid = getpid(),
			.tid = getpid(),
		};
		struct pc_fds fds;

		request_under_test = &request;
		if (forwarded_attr_parse(data, size, i % 2, &request) == 0) {
			int error = opener_answer(&request, -1, &fds).error;

			REQUIRE(error == 0 || error == -EACCES || error == -EINVAL);
		}
	}
	request_under_test = NULL;
	return 0;
}
