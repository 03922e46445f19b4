#include "proto/error.h"

#include <stdarg.h>
#include <string.h>

#include "pcd.pb-c.h"

static _Thread_local char buffer[PC_MESSAGE_SIZE];
static _Thread_local const char *message;

static const int errno_of_code[] = {
	[PCD__ERROR__CODE__INTERNAL] = EIO,           [PCD__ERROR__CODE__PROTOCOL] = EPROTO,
	[PCD__ERROR__CODE__INVALID] = EINVAL,         [PCD__ERROR__CODE__UNKNOWN_EVENT] = ENOENT,
	[PCD__ERROR__CODE__UNSUPPORTED] = EOPNOTSUPP, [PCD__ERROR__CODE__DENIED] = EACCES,
	[PCD__ERROR__CODE__OVER_QUOTA] = EDQUOT,      [PCD__ERROR__CODE__NOT_FOUND] = ESRCH,
	[PCD__ERROR__CODE__EXISTS] = EEXIST,
};

void pc_error_set(const char *format, ...)
{
	char next[sizeof(buffer)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(next, sizeof(next), format, arguments);
	va_end(arguments);
	message = memcpy(buffer, next, strlen(next) + 1);
}

void pc_error_clear(void)
{
	message = NULL;
}

void pc_error_point_to(const char *text)
{
	message = text;
}

const char *pc_error_message(void)
{
	return message ? message : "";
}

const char *pc_message_cause(const char *text)
{
	const char *why = strstr(text, ": ");

	return why ? why + strlen(": ") : text;
}

int pc_error_to_wire(int error)
{
	for (size_t code = 0; code < PC_LENGTH(errno_of_code); code++)
		if (errno_of_code[code] == -error)
			return (int)code;
	return PCD__ERROR__CODE__INTERNAL;
}

int pc_error_from_wire(int code)
{
	return (size_t)code < PC_LENGTH(errno_of_code) ? -errno_of_code[code] : -EIO;
}
