#include "daemon/counting/inherited_dummy.h"

#include <linux/perf_event.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "daemon/counting/memlock.h"

void inherited_dummy_close(struct inherited_dummy *dummy)
{
	if (dummy->ring)
		memlock_unmap(dummy->ring, (size_t)getpagesize());
	close_at_exit(&dummy->fd);
	*dummy = (struct inherited_dummy){ .fd = -1 };
}

int inherited_dummy_has_copies(struct inherited_dummy *dummy, struct inherited_dummy *lender)
{
	struct pollfd hang_up = { .fd = dummy->fd };

	/* Each only once, since the kernel would wait for a grace period at each further time. */
	if (!lender->ring)
		lender->ring = memlock_map(lender->fd, (size_t)getpagesize(), PROT_READ, true);
	if (lender->ring && !dummy->ring && !dummy->has_borrowed_ring)
		dummy->has_borrowed_ring =
			ioctl(dummy->fd, PERF_EVENT_IOC_SET_OUTPUT, lender->fd) == 0;
	return dummy->ring || dummy->has_borrowed_ring ? poll(&hang_up, 1, 0) == 0 : -1;
}
