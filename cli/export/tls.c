#include "cli/export/tls.h"

#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <string.h>

#include "cli/output/output.h"
#include "proto/error.h"
#include "proto/text.h"

PC_DEFINE_AUTO(SSL_CTX *, SSL_CTX_free)
PC_DEFINE_AUTO(EVP_PKEY *, EVP_PKEY_free)

static int fail_on(const struct tls *tls, enum tls_file file, const char *fault)
{
	static const char *const options[] = { "--tls-cert", "--tls-key", "--tls-client-ca" };
	const char *path = tls->paths[file];

	ERR_clear_error();
	if (access(path, R_OK) < 0)
		return pc_fail(pc_errno(), "cannot read %s %s: %m", options[file],
		               pc_quote(path).text);
	return pc_fail(-EINVAL, "%s %s", pc_quote(path).text, fault);
}

/* OpenSSL would ask on the terminal, and stop serving meanwhile. */
static int no_passphrase(char *buffer, int size, int is_writing, void *was_asked)
{
	(void)buffer, (void)size, (void)is_writing;
	if (was_asked)
		*(bool *)was_asked = true;
	return -1;
}

static int load_certificate(const struct tls *tls, SSL_CTX *context)
{
	SSL_CTX_set_default_passwd_cb(context, no_passphrase);
	if (SSL_CTX_use_certificate_chain_file(context, tls->paths[TLS_CERT]) == 1)
		return 0;

	int reason = ERR_GET_REASON(ERR_peek_last_error());
	if (reason == SSL_R_EE_KEY_TOO_SMALL || reason == SSL_R_CA_KEY_TOO_SMALL ||
	    reason == SSL_R_CA_MD_TOO_WEAK)
		return fail_on(tls, TLS_CERT,
		               "has a key or a signature that is too weak for this system; get a "
		               "new certificate");
	return fail_on(tls, TLS_CERT,
	               "holds no usable certificate; --tls-cert takes a certificate and its chain, "
	               "in PEM format");
}

static int load_key(const struct tls *tls, SSL_CTX *context)
{
	PC_AUTO(fclose) FILE *file = fopen(tls->paths[TLS_KEY], "re");
	bool is_locked = false;
	PC_AUTO(EVP_PKEY_free)
	EVP_PKEY *key = file ? PEM_read_PrivateKey(file, NULL, no_passphrase, &is_locked) : NULL;

	if (!key && is_locked)
		return fail_on(tls, TLS_KEY,
		               "has a passphrase; make a copy without one, with 'openssl pkey -in "
		               "FILE -out COPY'");
	if (!key)
		return fail_on(tls, TLS_KEY,
		               "holds no private key; name the certificate's key, in PEM format, "
		               "with --tls-key");
	if (SSL_CTX_use_PrivateKey(context, key) != 1 || SSL_CTX_check_private_key(context) != 1)
		return fail_on(tls, TLS_KEY,
		               phrase("is not the key of the certificate in %s; name that one's "
		                      "key with --tls-key",
		                      pc_quote(tls->paths[TLS_CERT]).text)
		                       .text);
	return 0;
}

static int load_authorities(const struct tls *tls, SSL_CTX *context)
{
	const char *authorities = tls->paths[TLS_CLIENT_CA];

	if (!authorities)
		return 0;

	STACK_OF(X509_NAME) *names = SSL_load_client_CA_file(authorities);
	SSL_CTX_set_client_CA_list(context, names);
	if (!names || SSL_CTX_load_verify_locations(context, authorities, NULL) != 1)
		return fail_on(tls, TLS_CLIENT_CA,
		               "holds no usable certificate; --tls-client-ca takes the "
		               "certificates of authorities, in PEM format");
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

	int r = load_certificate(tls, context);
	if (r == 0)
		r = load_key(tls, context);
	if (r == 0)
		r = load_authorities(tls, context);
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
