#include "cli/export/tls.h"

#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>

#include "cli/output/output.h"
#include "proto/error.h"
#include "proto/text.h"

PC_DEFINE_AUTO(SSL_CTX *, SSL_CTX_free)

static int fail_on(const struct tls *tls, enum tls_file file, const char *wanted)
{
	static const char *const options[] = { "--tls-cert", "--tls-key", "--tls-client-ca" };
	const char *path = tls->paths[file], *reason = ERR_reason_error_string(ERR_peek_error());

	ERR_clear_error();
	if (access(path, R_OK) < 0)
		return pc_fail(pc_errno(), "cannot read %s %s: %m", options[file],
		               pc_quote(path).text);
	return pc_fail(-EINVAL, "cannot use %s (%s); %s takes %s, in PEM format",
	               pc_quote(path).text, reason ? reason : "wrong content", options[file],
	               wanted);
}

/* OpenSSL would ask on the terminal, and stop serving meanwhile. */
static int no_passphrase(char *buffer, int size, int is_writing, void *data)
{
	(void)buffer, (void)size, (void)is_writing, (void)data;
	return -1;
}

static int load_files(const struct tls *tls, SSL_CTX *context)
{
	const char *authorities = tls->paths[TLS_CLIENT_CA];

	SSL_CTX_set_default_passwd_cb(context, no_passphrase);
	if (SSL_CTX_use_certificate_chain_file(context, tls->paths[TLS_CERT]) != 1)
		return fail_on(tls, TLS_CERT, "a certificate and its chain");
	if (SSL_CTX_use_PrivateKey_file(context, tls->paths[TLS_KEY], SSL_FILETYPE_PEM) != 1 ||
	    SSL_CTX_check_private_key(context) != 1)
		return fail_on(tls, TLS_KEY, "the certificate's key, with no passphrase");
	if (!authorities)
		return 0;

	STACK_OF(X509_NAME) *names = SSL_load_client_CA_file(authorities);
	SSL_CTX_set_client_CA_list(context, names);
	if (!names || SSL_CTX_load_verify_locations(context, authorities, NULL) != 1)
		return fail_on(tls, TLS_CLIENT_CA, "the certificates of authorities");
	/* So that an intermediate authority can be named, without admitting all under its root. */
	X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
	SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
	return 0;
}

/* Since the last call. */
static bool have_files_changed(struct tls *tls)
{
	bool has_changed = false;

	for (size_t i = 0; i < TLS_FILES; i++) {
		struct stat now = { 0 }, *seen = &tls->seen[i];

		if (tls->paths[i] && stat(tls->paths[i], &now) < 0)
			now = (struct stat){ 0 };
		has_changed |= now.st_ino != seen->st_ino || now.st_size != seen->st_size ||
		               pc_timespec_ns(now.st_ctim) != pc_timespec_ns(seen->st_ctim);
		*seen = now;
	}
	return has_changed;
}

int tls_load(struct tls *tls)
{
	PC_AUTO(SSL_CTX_free) SSL_CTX *context = SSL_CTX_new(TLS_server_method());

	have_files_changed(tls);
	if (!context)
		return pc_fail(-EIO, "OpenSSL cannot start; check its configuration");
	/* The system's policy may ask for more. */
	if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION)
		SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
	/* No session is resumed, so every connection has its certificate checked. */
	SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_num_tickets(context, 0);

	int r = load_files(tls, context);
	if (r != 0)
		return r;
	if (X509_cmp_current_time(X509_get0_notAfter(SSL_CTX_get0_certificate(context))) < 0)
		say("the certificate in %s has expired; renew it", tls->paths[TLS_CERT]);
	SSL_CTX_free(tls->context);
	tls->context = PC_MOVE(context);
	return 0;
}

struct bufferevent *tls_new_stream(struct tls *tls, struct event_base *base)
{
	/* A renewal replaces the certificate and its key one after the other. */
	if (have_files_changed(tls)) {
		if (tls_load(tls) < 0)
			say("%s; the earlier files stay in use", pc_error_message());
		else
			say("loaded the new files for TLS");
	}

	SSL *session = SSL_new(tls->context);
	return session ? bufferevent_openssl_socket_new(base, -1, session,
	                                                BUFFEREVENT_SSL_ACCEPTING,
	                                                BEV_OPT_CLOSE_ON_FREE)
	               : NULL;
}

bool tls_protects(struct bufferevent *stream)
{
	return bufferevent_openssl_get_ssl(stream);
}

void tls_clear_at_exit(struct tls *tls)
{
	SSL_CTX_free(tls->context);
}
