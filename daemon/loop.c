#include "daemon/loop.h"

#include "proto/error.h"

struct event_base *loop;

int loop_open(void)
{
	struct event_config *config = event_config_new();

	if (!config)
		return pc_fail_no_memory();
	event_config_set_flag(config, EVENT_BASE_FLAG_IGNORE_ENV | EVENT_BASE_FLAG_PRECISE_TIMER);
	loop = event_base_new_with_config(config);
	event_config_free(config);
	return loop ? 0 : pc_fail(-EIO, "cannot create the event loop");
}

void loop_close(void)
{
	if (loop)
		event_base_free(PC_MOVE(loop));
	libevent_global_shutdown();
}

void loop_arm(struct event *event, uint64_t timeout_ns)
{
	struct timeval timeout = { (time_t)(timeout_ns / PC_NS_PER_S),
		                   (suseconds_t)(timeout_ns % PC_NS_PER_S / 1000) };

	event_add(event, &timeout);
}

struct event *loop_watch(int fd, event_callback_fn callback, void *data)
{
	struct event *event = event_new(loop, fd, EV_READ | EV_PERSIST, callback, data);

	if (event && event_add(event, NULL) < 0) {
		event_free(event);
		return NULL;
	}
	return event;
}

void loop_forget(struct event *event)
{
	if (event)
		event_free(event);
}
