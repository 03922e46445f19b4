#include "libclient/support/warn.h"

#include <stdarg.h>
#include <stdatomic.h>

#include "libclient/support/reentry.h"
#include "proto/error.h"

void pc_warn(enum pc_topic topic, const char *format, ...)
{
	PC_INSIDE;
	static _Atomic pid_t warned_in[PC_TOPIC_COUNT];
	char text[2 * PC_MESSAGE_SIZE], line[sizeof(text) + 32];
	va_list arguments;

	if (atomic_exchange(&warned_in[topic], getpid()) == getpid())
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);

	/* Not through stdio, whose lock the program may hold. */
	int length = snprintf(line, sizeof(line), "libpcclient: %s\n", text);
	pc_prepare_to_block();
	if (write(STDERR_FILENO, line, (size_t)length) < 0)
		return;
}
