#include "cli/export/reply.h"

#include <event2/buffer.h>
#include <event2/keyvalq_struct.h>
#include <string.h>

#include "cli/export/gzip.h"
#include "cli/export/scrape.h"
#include "cli/export/token.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	HTTP_UNAUTHORIZED = 401,
};

static const char *header_of(struct evhttp_request *request, const char *name)
{
	return evhttp_find_header(evhttp_request_get_input_headers(request), name);
}

static void add_header(struct evhttp_request *request, const char *name, const char *value)
{
	evhttp_add_header(evhttp_request_get_output_headers(request), name, value);
}

static bool wants_body(const struct evhttp_request *request)
{
	return evhttp_request_get_command(request) != EVHTTP_REQ_HEAD;
}

static void refuse(struct evhttp_request *request, int status, const char *why)
{
	if (wants_body(request))
		evbuffer_add_printf(evhttp_request_get_output_buffer(request), "%s\n", why);
	evhttp_send_reply(request, status, NULL, NULL);
}

/* Says so once when something begins to fail, and once when it works again. */
static void tell_of_change(int *last, int r, const char *recovery)
{
	if (r != *last)
		say("%s", r < 0 ? pc_error_message() : recovery);
	*last = r;
}

/* Replies unless it returns true. */
static bool admit(struct evhttp_request *request, const char *token_file)
{
	static int last;

	int r = token_file ? token_matches(token_file, header_of(request, "Authorization")) : 1;
	tell_of_change(&last, r < 0 ? r : 0, "the token can be read again");
	if (r < 0) {
		refuse(request, HTTP_SERVUNAVAIL,
		       "the exporter cannot read its token; see its log");
	} else if (r == 0) {
		add_header(request, "WWW-Authenticate", "Bearer realm=\"pcd\"");
		refuse(request, HTTP_UNAUTHORIZED, "send the exporter's token as a bearer token");
	}
	return r > 0;
}

/* ?watch=a&watch=b, or ?watch=a,b. It may only narrow what --watch allows. */
static int choose_watches(const struct evhttp_uri *uri, const char *allowed_names,
                          struct watch_names *ret)
{
	const char *query = evhttp_uri_get_query(uri);
	struct watch_names allowed = { 0 };
	struct evkeyvalq parameters;

	int r = watch_names_add(&allowed, allowed_names);
	if (evhttp_parse_query_str(query ? query : "", &parameters) < 0)
		return pc_fail(-EINVAL, "the query makes no sense; write it as ?watch=NAME");
	for (const struct evkeyval *parameter = parameters.tqh_first; parameter && r == 0;
	     parameter = parameter->next.tqe_next)
		if (strcasecmp(parameter->key, "watch") == 0 ||
		    strcasecmp(parameter->key, "watch[]") == 0)
			r = watch_names_add(ret, parameter->value);
	evhttp_clear_headers(&parameters);

	for (size_t i = 0; i < ret->count && r == 0; i++)
		if (!watch_names_allow(&allowed, ret->names[i]))
			r = pc_fail(-ESRCH, "this exporter serves no watch '%s'",
			            pc_quote(ret->names[i]).text);
	if (!ret->count)
		*ret = allowed;
	return r;
}

static int scrape_and_tell(struct families *families, const struct watch_names *watches)
{
	static int last;
	static uint64_t next_try_ns;

	/* A daemon that hangs costs each scrape its patience, and nothing else runs meanwhile. */
	if (last == -ETIMEDOUT && pc_now_ns() < next_try_ns) {
		scrape_mark_down(families);
		return last;
	}
	int r = scrape(families, watches);
	next_try_ns = pc_now_ns() + PC_NS_PER_S;
	tell_of_change(&last, r == SCRAPE_NO_SUCH_WATCH ? 0 : r, "pcd answers again");
	return r;
}

static int append(const char *text, size_t size, void *buffer)
{
	return evbuffer_add(buffer, text, size) < 0 ? pc_fail_no_memory() : 0;
}

static void send_metrics(struct evhttp_request *request, const struct watch_names *watches)
{
	PC_AUTO(families_clear) struct families families = { 0 };
	struct evbuffer *body = evhttp_request_get_output_buffer(request);
	bool is_compressed = gzip_is_accepted(header_of(request, "Accept-Encoding"));

	if (wants_body(request) && scrape_and_tell(&families, watches) == SCRAPE_NO_SUCH_WATCH) {
		refuse(request, HTTP_NOTFOUND, pc_error_message());
	} else if (wants_body(request) &&
	           (is_compressed ? gzip_write : families_write)(&families, append, body) < 0) {
		evbuffer_drain(body, evbuffer_get_length(body));
		refuse(request, HTTP_INTERNAL, pc_error_message());
	} else {
		add_header(request, "Vary", "Accept-Encoding");
		if (is_compressed)
			add_header(request, "Content-Encoding", "gzip");
		evhttp_send_reply(request, HTTP_OK, "OK", NULL);
	}
}

void reply_to(struct evhttp_request *request, const struct options *options)
{
	const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(request);
	const char *path = evhttp_uri_get_path(uri);
	struct watch_names watches = { 0 };

	add_header(request, "Connection", "close");
	add_header(request, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
	if (!admit(request, options->token_file))
		return;
	if (!path || strcmp(path, "/metrics") != 0) {
		refuse(request, HTTP_NOTFOUND, "pcd's metrics are at /metrics");
		return;
	}

	int r = choose_watches(uri, options->watches, &watches);
	if (r < 0)
		refuse(request, r == -ESRCH ? HTTP_NOTFOUND : HTTP_BADREQUEST, pc_error_message());
	else
		send_metrics(request, &watches);
}
