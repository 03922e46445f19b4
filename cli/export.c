#include <string.h>

#include "cli/export/file.h"
#include "cli/export/http.h"
#include "cli/export/scrape.h"
#include "cli/verbs.h"

/* NULL if the options fit together. */
static const char *conflict_in(const struct options *options)
{
	if (options->listen && options->output_path)
		return "give only one of --listen and -o";
	if (options->output_path && !*options->output_path)
		return "-o names no file";
	if (!options->tls_cert && (options->tls_key || options->tls_client_ca))
		return "--tls-key and --tls-client-ca need --tls-cert, the exporter's own "
		       "certificate";
	if (!options->listen && (options->tls_cert || options->token_file))
		return "--tls-cert and --token-file are for serving; add --listen";
	return NULL;
}

int verb_export(const struct options *options)
{
	PC_AUTO(families_clear) struct families families = { 0 };
	const char *conflict = conflict_in(options), *path = options->output_path;
	struct watch_names watches = { 0 };

	if (conflict)
		return usage_error("%s", conflict);
	int r = watch_names_add(&watches, options->watches);
	if (r < 0)
		return r;

	/* The daemon may come later, but a wrong name or the lack of a right will not mend itself.
	 */
	r = scrape(&families, &watches);
	if (r == -EACCES || r == SCRAPE_NO_SUCH_WATCH)
		return r;
	if (options->listen) {
		families_clear(&families);
		return http_serve(options);
	}
	if (!path || strcmp(path, "-") == 0)
		return r < 0 ? r : file_print(&families, stdout);

	/* Even after a failure, or the old totals would be served as if nothing ran. */
	int written = file_replace(&families, path);
	return written < 0 ? written : r;
}
