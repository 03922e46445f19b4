#include "daemon/log.h"

#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

enum {
	BURST_LINES = 100,
	BURST_SECONDS = 10,
};

static int threshold = LOG_INFO;

void log_set_threshold(int priority)
{
	threshold = priority;
}

/* The variable alone proves nothing: a redirected child of a service inherits it. */
static bool stderr_is_journal(void)
{
	const char *journal = getenv("JOURNAL_STREAM");
	struct stat stream;
	char identity[48];

	if (!journal || fstat(STDERR_FILENO, &stream) < 0)
		return false;
	snprintf(identity, sizeof(identity), "%ju:%ju", (uintmax_t)stream.st_dev,
	         (uintmax_t)stream.st_ino);
	return strcmp(journal, identity) == 0;
}

static void write_line(int priority, const char *format, va_list arguments)
{
	char text[1024], stamp[32] = "";
	time_t now = time(NULL);
	struct tm local;

	if (priority > threshold)
		return;
	vsnprintf(text, sizeof(text), format, arguments);

	if (stderr_is_journal()) {
		fprintf(stderr, "<%d>%s\n", priority, text);
	} else if (priority <= LOG_WARNING) {
		fprintf(stderr, "pcd: %s%s\n", priority == LOG_WARNING ? "warning: " : "", text);
	} else {
		strftime(stamp, sizeof(stamp), "%F %T", localtime_r(&now, &local));
		fprintf(stderr, "pcd: %s %s\n", stamp, text);
	}
}

void log_line(int priority, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	write_line(priority, format, arguments);
	va_end(arguments);
}

void log_limited(int priority, const char *format, ...)
{
	static uint64_t burst_ends;
	static unsigned lines;
	va_list arguments;

	if (priority > threshold)
		return;
	if (pc_now_ns() >= burst_ends) {
		if (lines > BURST_LINES)
			log_line(LOG_NOTICE, "%u more lines about clients were left out",
			         lines - BURST_LINES);
		burst_ends = pc_now_ns() + BURST_SECONDS * PC_NS_PER_S;
		lines = 0;
	}
	if (++lines > BURST_LINES)
		return;

	va_start(arguments, format);
	write_line(priority, format, arguments);
	va_end(arguments);
}
