#include "daemon/log.h"

#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

enum {
	BURST_LINES = 100,
	BURST_SECONDS = 10,
};

static int threshold = LOG_INFO;
static FILE *warnings_copy;

void log_set_threshold(int priority)
{
	threshold = priority;
}

void log_copy_warnings(FILE *stream)
{
	warnings_copy = stream;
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

	if (warnings_copy && priority == LOG_WARNING)
		fprintf(warnings_copy, "%s\n", text);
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

static void write_within(struct log_limit *limit, int priority, const char *format,
                         va_list arguments)
{
	if (priority > threshold)
		return;
	if (pc_now_ns() >= limit->burst_ends_ns) {
		if (limit->lines > BURST_LINES)
			log_line(LOG_NOTICE,
			         "%u more lines from the source of the next were left out",
			         limit->lines - BURST_LINES);
		*limit = (struct log_limit){ pc_now_ns() + BURST_SECONDS * PC_NS_PER_S, 0 };
	}
	if (++limit->lines <= BURST_LINES)
		write_line(priority, format, arguments);
}

void log_within(struct log_limit *limit, int priority, const char *format, ...)
{
	static struct log_limit common;
	va_list arguments;

	va_start(arguments, format);
	write_within(limit ? limit : &common, priority, format, arguments);
	va_end(arguments);
}
