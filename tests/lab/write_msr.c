/* Usage, in an x86 guest: write-msr [REGISTER VALUE]... */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

static uint64_t parse(const char *text)
{
	char *end;
	uint64_t value = strtoull(text, &end, 0);

	if (!*text || *end)
		errx(2, "'%s' is not a number", text);
	return value;
}

int main(int argc, char **argv)
{
	int fd = open("/dev/cpu/0/msr", O_WRONLY);

	if (fd < 0)
		err(1, "/dev/cpu/0/msr");
	for (int i = 1; i + 1 < argc; i += 2) {
		uint64_t value = parse(argv[i + 1]);

		if (pwrite(fd, &value, sizeof(value), (off_t)parse(argv[i])) < 0)
			err(1, "writing %s to %s", argv[i + 1], argv[i]);
	}
	return 0;
}
