/*
 * Parallel regions that clang has compiled. Wrapping its calls, rather than being an OMPT tool,
 * leaves the runtime's one place for a tool to the user.
 */
#include <alloca.h>
#include <stdarg.h>
#include <string.h>

#include "libclient/interpose/site_name.h"
#include "libclient/openmp/call_with_array.h"
#include "libclient/openmp/team.h"

/* libomp's ident_t. */
struct location {
	int32_t numbers[4];
	const char *source; /* ";FILE;FUNCTION;LINE;COLUMN;;", with line 0 unless built with -g */
};

enum {
	/* Shared variables follow three arguments of a fork, or two of a region's function. */
	FORK_WORDS = 3,
	THREAD_WORDS = 2,

	SERIAL_DEPTH_MAX = 16,
};

struct team {
	const struct pc_site *region;
	uintptr_t function;
	size_t n_shared;
	const intptr_t *shared;
};

static bool name_from_location(const struct location *location, char name[PC_SITE_NAME_SIZE])
{
	const char *file = location && location->source ? strchr(location->source, ';') : NULL;
	const char *function = file ? strchr(++file, ';') : NULL;
	const char *line = function ? strchr(++function, ';') : NULL;
	char function_text[PC_SITE_NAME_SIZE], place[128];

	if (!line || *++line < '1' || *line > '9')
		return false;
	for (const char *at = file; at < function; at++)
		file = *at == '/' ? at + 1 : file;
	snprintf(function_text, sizeof(function_text), "%.*s", (int)(line - function - 1),
	         function);
	snprintf(place, sizeof(place), "%.*s:%.*s", (int)(function - file - 1), file,
	         (int)strcspn(line, ";"), line);
	pc_site_name(name, PC_OMP_PARALLEL, function_text, place);
	return true;
}

/* The region's own function has a name like ".omp_outlined.", so its caller names it. */
static __attribute__((cold, noinline)) const struct pc_site *
add_region(uintptr_t key, const struct location *location, uintptr_t return_address)
{
	char name[PC_SITE_NAME_SIZE];

	pc_omp_prepare();
	if (name_from_location(location, name))
		return pc_site_add_named(key, 0, name);

	const struct pc_object *object = pc_object_at(key);
	struct pc_place place = { return_address, PC_CALL };
	if (!object || !pc_object_holds(object, return_address))
		place = (struct pc_place){ key, PC_FUNCTION_ENTRY };
	return pc_site_add(key, 0, PC_OMP_PARALLEL, place);
}

/* NULL if the runtime has called itself, as for its helper threads or for a team of one. */
static const struct pc_site *find_region(uintptr_t key, const struct location *location,
                                         uintptr_t return_address, pc_function *next)
{
	const struct pc_site *region = pc_site_find(key, 0);

	if (region)
		return region;
	const struct pc_object *object = pc_object_at(key);
	return !object || pc_object_holds(object, (uintptr_t)next)
	               ? NULL
	               : add_region(key, location, return_address);
}

static void run_share(int32_t *thread, int32_t *member, const struct team *team)
{
	intptr_t *words = alloca((team->n_shared + PC_ARRAY_WORDS_MIN) * sizeof(*words));

	words[0] = (intptr_t)thread;
	words[1] = (intptr_t)member;
	memcpy(words + THREAD_WORDS, team->shared, team->n_shared * sizeof(*words));
	pc_omp_begin_work(team->region);
	pc_call_with_array(team->function, words, THREAD_WORDS + team->n_shared);
	pc_omp_end_work(team->region);
}

PC_EXPORT void __kmpc_fork_call(struct location *location, int32_t n_shared, uintptr_t function,
                                ...);
void __kmpc_fork_call(struct location *location, int32_t n_shared, uintptr_t function, ...)
{
	intptr_t *words = alloca(((size_t)n_shared + PC_ARRAY_WORDS_MIN) * sizeof(*words));
	pc_function *next = pc_omp_next(function, SLOT___kmpc_fork_call);
	struct team team = { find_region(function, location, PC_RETURN_ADDRESS, next), function,
		             (size_t)n_shared, words + FORK_WORDS };
	va_list shared;

	words[0] = (intptr_t)location;
	words[1] = n_shared;
	words[2] = (intptr_t)function;
	va_start(shared, function);
	for (size_t i = 0; i < team.n_shared; i++)
		words[FORK_WORDS + i] = va_arg(shared, intptr_t);
	va_end(shared);

	const intptr_t wrapped[PC_ARRAY_WORDS_MIN] = { (intptr_t)location, 1, (intptr_t)run_share,
		                                       (intptr_t)&team };
	struct pc_omp_thread outer = pc_omp_begin_fork();
	pc_call_with_array((uintptr_t)next, team.region ? wrapped : words,
	                   FORK_WORDS + (team.region ? 1 : team.n_shared));
	pc_omp_self = outer;
}

/* Where an "if" clause is false, the program calls the region's function itself, between these. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
	size_t depth;
	struct pc_omp_thread outer[SERIAL_DEPTH_MAX];
} serialized;

static bool is_in_program(void)
{
	return pc_omp_self.activity == PC_OMP_SERIAL || pc_omp_self.activity == PC_OMP_WORKING;
}

PC_WRAPPER(__kmpc_serialized_parallel, 2)
{
	pc_function *next = pc_omp_next(PC_RETURN_ADDRESS, SLOT___kmpc_serialized_parallel);
	intptr_t result = PC_PASS_ON(next, 2);

	if (!is_in_program())
		return result;
	const struct pc_site *region =
		find_region(PC_RETURN_ADDRESS, (struct location *)w0, PC_RETURN_ADDRESS, next);
	if (!region || serialized.depth++ >= SERIAL_DEPTH_MAX)
		return result;
	serialized.outer[serialized.depth - 1] = pc_omp_self;
	pc_omp_begin_work(region);
	return result;
}

PC_WRAPPER(__kmpc_end_serialized_parallel, 2)
{
	pc_function *next = pc_omp_next(PC_RETURN_ADDRESS, SLOT___kmpc_end_serialized_parallel);
	const struct pc_object *caller = pc_object_at(PC_RETURN_ADDRESS);

	if (pc_omp_self.activity != PC_OMP_WORKING || !serialized.depth || !caller ||
	    pc_object_holds(caller, (uintptr_t)next) || --serialized.depth >= SERIAL_DEPTH_MAX)
		return PC_PASS_ON(next, 2);

	pc_omp_end_work(pc_omp_self.region);
	intptr_t result = PC_PASS_ON(next, 2);
	pc_omp_self = serialized.outer[serialized.depth];
	return result;
}
