#include "cli/export/http.h"
#include "cli/export/scrape.h"
#include "cli/verbs.h"

static void print(const char *text, size_t size, void *stream)
{
	fwrite(text, 1, size, stream);
}

int verb_export(const struct options *options)
{
	PC_AUTO(families_clear) struct families families = { 0 };

	int r = scrape(&families);
	if (!options->listen)
		return r < 0 ? r : families_write(&families, print, stdout);

	/* The daemon may come later, but the lack of a right will not mend itself. */
	if (r == -EACCES)
		return r;
	families_clear(&families);
	if (geteuid() == 0)
		say("serving the network as root; better run this as a member of the monitors "
		    "group");
	return http_serve(options->listen);
}
