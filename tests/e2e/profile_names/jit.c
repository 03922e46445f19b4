/*
 * Runs a loop in anonymous memory, at one address in a parent and its child. Each gives the loop
 * its own name in its map, and prints the map's path. With an argument, it waits for that file.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __x86_64__
static const char loop[] = "\x48\xff\xcf\x75\xfb\xc3"; /* dec %rdi; jne; ret */
#else
static const unsigned loop[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 }; /* subs x0; b.ne; ret */
#endif

int main(int argc, char **argv)
{
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
	                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	memcpy(code, loop, sizeof(loop));
	__builtin___clear_cache(code, code + sizeof(loop));
	pid_t child = argc > 1 ? 1 : fork();

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	if (!map)
		return 1;
	fprintf(map, "%lx %zx %s loop\n", (unsigned long)code, sizeof(loop),
	        child ? "parent's" : "child's");
	fclose(map);
	puts(path);
	fflush(stdout);

	do
		((void (*)(long))code)(200000000);
	while (argc > 1 && access(argv[1], F_OK) != 0);
	wait(NULL);
	return 0;
}
