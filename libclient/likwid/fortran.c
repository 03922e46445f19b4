/* The subroutines of likwid.f90. A text's length comes after the other arguments. */
#include <likwid.h>
#include <string.h>
#include <sys/param.h>

#include "libclient/regions/shm_format.h"

#define SUBROUTINE(name, ...)                                          \
	__attribute__((visibility("default"))) void name(__VA_ARGS__); \
	void name(__VA_ARGS__)

/* With room for one byte too many, so that a long tag is refused as it is in C. */
struct tag {
	char text[PC_REGION_NAME_MAX + 2];
};

static struct tag without_padding(const char *text, int length)
{
	struct tag tag;

	while (length > 0 && text[length - 1] == ' ')
		length--;
	*(char *)mempcpy(tag.text, text, MIN((size_t)length, sizeof(tag.text) - 1)) = '\0';
	return tag;
}

#define WITH_NOTHING(name, function) \
	SUBROUTINE(name, void)       \
	{                            \
		function();          \
	}
WITH_NOTHING(likwid_markerinit_, likwid_markerInit)
WITH_NOTHING(likwid_markerthreadinit_, likwid_markerThreadInit)
WITH_NOTHING(likwid_markernextgroup_, likwid_markerNextGroup)
WITH_NOTHING(likwid_markerclose_, likwid_markerClose)

#define WITH_TAG(name, function)                             \
	SUBROUTINE(name, const char *tag, int length)        \
	{                                                    \
		function(without_padding(tag, length).text); \
	}
WITH_TAG(likwid_markerregisterregion_, likwid_markerRegisterRegion)
WITH_TAG(likwid_markerstartregion_, likwid_markerStartRegion)
WITH_TAG(likwid_markerstopregion_, likwid_markerStopRegion)
WITH_TAG(likwid_markerresetregion_, likwid_markerResetRegion)

SUBROUTINE(likwid_markergetregion_, const char *tag, int *n_events, double *events, double *seconds,
           int *calls, int length)
{
	likwid_markerGetRegion(without_padding(tag, length).text, n_events, events, seconds, calls);
}
