/*
 * Paths of cgroups, one on a line, after a byte that gives a width. What top shows for them must be
 * safe, narrow enough and all different, and no pod may come from beneath a user's service.
 */
#include "cli/cgroup_identity.h"
#include "cli/top/names.h"
#include "tests/fuzz/fuzz.h"

static void require_no_pod_beneath_user(const char *path)
{
	PC_AUTO(free) char *beneath = NULL;

	REQUIRE(asprintf(&beneath, "/user.slice/user@7.service/%s", path) > 0);
	struct cgroup_identity identity = cgroup_identify(beneath, false);
	REQUIRE(!*identity.pod_uid && strcmp(identity.unit, "user@7.service") == 0);
}

static size_t count_characters(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	PC_AUTO(top_clear) struct top_model model = { 0 };
	PC_AUTO(free) char *text = size ? strndup((const char *)data + 1, size - 1) : NULL;
	size_t width = size ? 1 + data[0] : 0;

	for (char *rest = text, *path;
	     HASH_COUNT(model.rows) < 99 && (path = strsep(&rest, "\n"));) {
		struct row *row = calloc(1, sizeof(*row) + strlen(path) + 1);

		REQUIRE(row && (row->title = names_title_of_cgroup(path, false)));
		memcpy(row->name, path, strlen(path));
		HASH_ADD_KEYPTR(hh, model.rows, row->name, strlen(path), row);
		require_no_pod_beneath_user(path);
	}

	REQUIRE(names_shorten(model.rows, width));
	for (const struct row *row = model.rows; row; row = row->hh.next) {
		REQUIRE(pc_text_is_printable(row->shown));
		REQUIRE(count_characters(row->shown) <= width + strlen("#99"));
		for (const struct row *other = row->hh.next; other; other = other->hh.next)
			REQUIRE(strcmp(row->shown, other->shown) != 0);
	}
	return 0;
}
