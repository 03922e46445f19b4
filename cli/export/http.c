/*
 * evhttp limits neither the number of connections nor their age: its timeout starts again with each
 * byte. So each connection is kept for a fixed time, and past a limit the oldest is closed,
 * so that idle connections cannot keep Prometheus out.
 */
#include "cli/export/http.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <netdb.h>
#include <signal.h>
#include <string.h>

#include "cli/export/reply.h"
#include "cli/export/tls.h"
#include "cli/export/token.h"
#include "proto/error.h"
#include "proto/text.h"

enum {
	CONNECTIONS_MAX = 32,
	CONNECTION_SECONDS = 15,
	HEADERS_MAX = 8192,
	UNSENT_MAX = 128 << 20,
};

struct server {
	const struct options *options;
	struct tls *tls; /* with no context for plain HTTP */
};

static struct connection {
	struct bufferevent *stream; /* with a reference of ours, so that it outlasts evhttp's */
	struct event *timer;
	uint64_t taken_ns;
} connections[CONNECTIONS_MAX];

PC_DEFINE_AUTO(struct event_base *, event_base_free)
PC_DEFINE_AUTO(struct evhttp *, evhttp_free)
PC_DEFINE_AUTO(struct event *, event_free)

/* evhttp takes its callbacks away when it closes a connection. */
static bool is_open(const struct connection *connection)
{
	bufferevent_event_cb on_event = NULL;

	if (connection->stream)
		bufferevent_getcb(connection->stream, NULL, NULL, &on_event, NULL);
	return on_event;
}

static void vacate(struct connection *connection)
{
	if (is_open(connection))
		bufferevent_trigger_event(connection->stream, BEV_EVENT_READING | BEV_EVENT_TIMEOUT,
		                          0);
	if (connection->stream)
		bufferevent_decref(PC_MOVE(connection->stream));
	if (connection->timer)
		event_free(PC_MOVE(connection->timer));
}

static void on_time_up(int fd, short what, void *connection)
{
	(void)fd, (void)what;
	vacate(connection);
}

/* evhttp would buffer without end a chunk's size line, or what comes during the reply. */
static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *data)
{
	const struct connection *connection = data;

	if (change->n_added && evbuffer_get_length(input) > (size_t)2 * HEADERS_MAX &&
	    connection->timer)
		event_active(connection->timer, EV_TIMEOUT, 0);
}

static struct bufferevent *on_connection(struct event_base *base, void *data)
{
	struct tls *tls = ((const struct server *)data)->tls;
	struct connection *connection = connections;

	for (struct connection *other = connections;
	     other < connections + CONNECTIONS_MAX && is_open(connection); other++)
		if (!is_open(other) || other->taken_ns < connection->taken_ns)
			connection = other;
	vacate(connection);

	struct bufferevent *stream =
		tls->context ? tls_new_stream(tls, base)
			     : bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
	*connection = (struct connection){ stream, evtimer_new(base, on_time_up, connection),
		                           pc_now_ns() };
	if (connection->stream) {
		bufferevent_incref(connection->stream);
		evbuffer_add_cb(bufferevent_get_input(connection->stream), on_input, connection);
	}
	if (connection->timer)
		evtimer_add(connection->timer, &(struct timeval){ .tv_sec = CONNECTION_SECONDS });
	return connection->stream;
}

/* Clients that never read would otherwise each hold a whole scrape. The oldest go first. */
static void limit_unsent_replies(void)
{
	for (;;) {
		struct connection *oldest = NULL;
		size_t total = 0;

		for (struct connection *each = connections; each < connections + CONNECTIONS_MAX;
		     each++) {
			size_t unsent =
				each->stream
					? evbuffer_get_length(bufferevent_get_output(each->stream))
					: 0;

			total += unsent;
			if (unsent && (!oldest || each->taken_ns < oldest->taken_ns))
				oldest = each;
		}
		if (!oldest || total <= UNSENT_MAX)
			return;
		vacate(oldest);
	}
}

static void on_request(struct evhttp_request *request, void *data)
{
	const struct server *server = data;
	struct bufferevent *stream =
		evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));

	limit_unsent_replies();
	/* Where on_connection() had no memory for a stream, evhttp has made a plain one. */
	if (server->tls->context && !tls_protects(stream))
		evhttp_send_error(request, HTTP_SERVUNAVAIL, NULL);
	else
		reply_to(request, server->options);
}

/* The URL that the exporter prints will do for its address. NULL if the scheme is not that one. */
static char *address_in_url(char *text, const char *scheme)
{
	char *address = strstr(text, "://");

	if (!address)
		return text;
	*address = '\0';
	address += strlen("://");
	char *path = strchrnul(address, '/');
	if (strcmp(path, "/") == 0 || strcmp(path, "/metrics") == 0)
		*path = '\0';
	return strcasecmp(text, scheme) == 0 ? address : NULL;
}

static int split_address(const char *address, const char *scheme, struct phrase *ret_host,
                         uint16_t *ret_port)
{
	struct phrase copy = phrase("%s", address);
	char *host = address_in_url(pc_text_trim(copy.text), scheme);

	if (!host)
		return pc_fail(-EINVAL,
		               "the exporter serves https with --tls-cert, and http without; give "
		               "--listen just ADDRESS:PORT, not '%s'",
		               pc_quote(address).text);

	const char *colon = strrchr(host, ':');
	uint64_t port;

	if (!pc_text_to_number(colon ? colon + 1 : host, UINT16_MAX, &port))
		return pc_fail(-EINVAL,
		               "--listen takes ADDRESS:PORT, as in 127.0.0.1:9477, not '%s'",
		               pc_quote(address).text);
	if (!colon)
		*ret_host = phrase("127.0.0.1");
	else if (colon == host)
		*ret_host = phrase("0.0.0.0");
	else if (*host == '[' && colon[-1] == ']')
		*ret_host = phrase("%.*s", (int)(colon - host) - 2, host + 1);
	else
		*ret_host = phrase("%.*s", (int)(colon - host), host);
	*ret_port = (uint16_t)port;
	return 0;
}

static bool is_loopback(const char *number)
{
	static const char *const prefixes[] = { "127.", "::ffff:127." };

	return strcmp(number, "::1") == 0 ||
	       pc_text_starts_with_any(number, prefixes, PC_LENGTH(prefixes));
}

static int listen_on(struct evhttp *http, const struct options *options)
{
	const char *address = options->listen, *scheme = options->tls_cert ? "https" : "http";
	struct sockaddr_storage bound;
	socklen_t length = sizeof(bound);
	char number[NI_MAXHOST] = "", service[NI_MAXSERV] = "";
	struct phrase host;
	uint16_t port = 0;

	int r = split_address(address, scheme, &host, &port);
	if (r != 0)
		return r;
	errno = 0;
	struct evhttp_bound_socket *socket = evhttp_bind_socket_with_handle(http, host.text, port);
	if (!socket)
		return pc_fail(-EIO, "cannot listen on %s: %s; choose another --listen",
		               pc_quote(address).text,
		               errno == EADDRINUSE || errno == EACCES
		                       ? strerror(errno)
		                       : "this machine has no such address");

	if (getsockname(evhttp_bound_socket_get_fd(socket), (struct sockaddr *)&bound, &length) ==
	    0)
		getnameinfo((struct sockaddr *)&bound, length, number, sizeof(number), service,
		            sizeof(service), NI_NUMERICHOST | NI_NUMERICSERV);
	if (options->token_file && !options->tls_cert && !is_loopback(number))
		return pc_fail(-EINVAL, "the token would cross the network in the clear; add "
		                        "--tls-cert, or listen on 127.0.0.1");

	if (geteuid() == 0)
		say("serving the network as root; better run this as a member of the monitors "
		    "group");
	say(strchr(number, ':') ? "serving %s://[%s]:%s/metrics" : "serving %s://%s:%s/metrics",
	    scheme, number, service);
	return 0;
}

static void on_stop(int signal, short what, void *base)
{
	(void)signal, (void)what;
	event_base_loopbreak(base);
}

static void ignore_log(int severity, const char *message)
{
	(void)severity, (void)message;
}

static int serve(struct server *server)
{
	PC_AUTO(event_base_free) struct event_base *base = event_base_new();
	PC_AUTO(evhttp_free) struct evhttp *http = base ? evhttp_new(base) : NULL;
	PC_AUTO(event_free)
	struct event *stop = base ? evsignal_new(base, SIGTERM, on_stop, base) : NULL;

	if (!http || !stop || evsignal_add(stop, NULL) < 0)
		return pc_fail_no_memory();
	signal(SIGPIPE, SIG_IGN);
	event_set_log_callback(ignore_log);
	evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_headers_size(http, HEADERS_MAX);
	evhttp_set_max_body_size(http, 0);
	evhttp_set_bevcb(http, on_connection, server);
	evhttp_set_gencb(http, on_request, server);

	int r = listen_on(http, server->options);
	if (r == 0 && event_base_dispatch(base) < 0)
		r = pc_fail(-EIO, "the event loop failed: %m");
	for (struct connection *connection = connections;
	     connection < connections + CONNECTIONS_MAX; connection++)
		vacate(connection);
	return r;
}

int http_serve(const struct options *options)
{
	PC_AUTO(tls_clear)
	struct tls tls = { .paths = { options->tls_cert,
		                      options->tls_key ? options->tls_key : options->tls_cert,
		                      options->tls_client_ca } };

	int r = options->tls_cert ? tls_load(&tls) : 0;
	if (r == 0 && options->token_file)
		r = token_check_file(options->token_file);
	return r != 0 ? r : serve(&(struct server){ options, &tls });
}
