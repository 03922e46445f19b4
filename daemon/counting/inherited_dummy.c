#include "daemon/counting/inherited_dummy.h"

#include <poll.h>
#include <sys/mman.h>

#include "daemon/counting/memlock.h"

static void unmap(struct inherited_dummy *dummy)
{
	if (dummy->ring)
		memlock_unmap(PC_MOVE(dummy->ring), (size_t)getpagesize());
}

void inherited_dummy_close(struct inherited_dummy *dummy)
{
	unmap(dummy);
	close_at_exit(&dummy->fd);
	*dummy = (struct inherited_dummy){ .fd = -1 };
}

int inherited_dummy_has_copies(struct inherited_dummy *dummy)
{
	struct pollfd hang_up = { .fd = dummy->fd };

	if (dummy->has_hung_up)
		return 0;
	/* Only once, since the kernel would wait for a grace period at each further time. */
	if (dummy->fd >= 0 && !dummy->ring)
		dummy->ring = memlock_map(dummy->fd, (size_t)getpagesize(), PROT_READ, true);
	if (!dummy->ring)
		return -1;
	if (poll(&hang_up, 1, 0) <= 0)
		return 1;
	dummy->has_hung_up = true;
	unmap(dummy);
	return 0;
}
