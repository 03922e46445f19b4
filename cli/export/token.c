#include "cli/export/token.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <string.h>

#include "proto/error.h"
#include "proto/text.h"

enum {
	TOKEN_MAX = 4096,
};

/* Tokens are compared by their digests, so that the time tells nothing, not even their length. */
struct digest {
	unsigned char bytes[SHA256_DIGEST_LENGTH];
};

static int digest_of(const char *token, struct digest *ret)
{
	return SHA256((const unsigned char *)token, strlen(token), ret->bytes)
	               ? 0
	               : pc_fail(-EIO, "OpenSSL cannot compute SHA-256; check its configuration");
}

/* A bearer token has no quotes of its own. */
static const char *without_quotes(char *text)
{
	size_t length = strlen(text);

	if (length < 2 || !strchr("\"'", *text) || text[length - 1] != *text)
		return text;
	text[length - 1] = '\0';
	return pc_text_trim(text + 1);
}

static int read_token(const char *path, struct digest *ret)
{
	PC_AUTO(fclose) FILE *file = fopen(path, "re");
	char text[TOKEN_MAX + 2];

	size_t size = file ? fread(text, 1, sizeof(text) - 1, file) : 0;
	if (!file || ferror(file))
		return pc_fail(pc_errno(), "cannot read --token-file %s: %m", pc_quote(path).text);
	text[size] = '\0';
	bool is_text = strlen(text) == size && size <= TOKEN_MAX;

	const char *token = without_quotes(pc_text_trim(text));
	if (!is_text || !*token || !pc_text_is_ascii(token) || !pc_text_is_printable(token) ||
	    strchr(token, ' '))
		return pc_fail(-EINVAL,
		               "--token-file %s must hold one word of ASCII, of at most %d bytes; "
		               "'openssl rand -hex 32' makes one",
		               pc_quote(path).text, TOKEN_MAX);
	return digest_of(token, ret);
}

int token_check_file(const char *path)
{
	struct digest digest;

	return read_token(path, &digest);
}

int token_matches(const char *path, const char *header)
{
	static const char scheme[] = "Bearer ";
	struct digest wanted, given = { 0 };

	int r = read_token(path, &wanted);
	if (r != 0 || !header || strncasecmp(header, scheme, strlen(scheme)) != 0)
		return r;
	header += strlen(scheme);

	/* Prometheus may read a copy of the same file, and sends its quotes along. */
	PC_AUTO(free) char *sent = strdup(header);
	r = sent ? digest_of(without_quotes(pc_text_trim(sent)), &given) : pc_fail_no_memory();
	return r != 0 ? r : CRYPTO_memcmp(&wanted, &given, sizeof(given)) == 0;
}
