/* What the libFuzzer targets share. A target aborts when a promise is broken. */
#pragma once

#include <string.h>
#include <sys/mman.h>

#include "proto/error.h"
#include "proto/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(promise)                                           \
	do {                                                       \
		if (!(promise)) {                                  \
			fprintf(stderr, "broken: %s\n", #promise); \
			abort();                                   \
		}                                                  \
	} while (0)

/* Every refusal explains itself, in text that is safe to print. */
static inline void require_message(int result)
{
	REQUIRE(result >= 0 || (*pc_error_message() && pc_text_is_printable(pc_error_message())));
}

/* The path of a file with this content, which lasts until the next call. */
static inline char *as_file(const uint8_t *data, size_t size)
{
	static char path[32];
	static int fd;

	if (!fd) {
		fd = memfd_create("input", MFD_CLOEXEC);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	}
	REQUIRE(ftruncate(fd, 0) == 0 && pwrite(fd, data, size, 0) == (ssize_t)size);
	return path;
}

/* Starts the daemon's parts once, with the real opener's checks in front of a kernel that is not.
 */
void fake_daemon_start(void);
