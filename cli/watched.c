#include "cli/watched.h"

#include <ctype.h>
#include <string.h>

#include "proto/error.h"

int watched_visit(struct pc_channel *channel, Pcd__WatchRequest__Scope scope, const char *job,
                  page_visitor *visit, void *data)
{
	Pcd__WatchRequest watches = PCD__WATCH_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;

	watches.scope = scope;
	watches.job = (char *)job;
	request.kind_case = PCD__REQUEST__KIND_WATCHES;
	request.watches = &watches;
	do {
		PC_AUTO(pc_reply_free) Pcd__Reply *reply = NULL;

		int r = pc_channel_call(channel, &request, PCD__REPLY__KIND_WATCHES, &reply, NULL);
		if (r != 0)
			return r;
		const Pcd__WatchPage *page = reply->watches;
		for (size_t i = 0; i < page->n_subjects; i++)
			if (page->subjects[i]->watch >= page->n_watches)
				return pc_fail(-EPROTO, "the reply from pcd makes no sense");
		visit(page, data);
		watches.cursor = page->next_cursor;
	} while (watches.cursor);
	return 0;
}

struct event_key event_key(const char *spelling)
{
	struct event_key key;
	size_t length = 0;

	for (; spelling[length] && length < PC_EVENT_NAME_MAX; length++)
		key.text[length] = (char)tolower((unsigned char)spelling[length]);
	key.text[length] = '\0';

	char *modifier = strrchr(key.text, ':');
	if (modifier && !modifier[1 + strspn(modifier + 1, "uk")])
		*modifier = '\0';
	return key;
}
