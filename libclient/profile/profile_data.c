#include "libclient/profile/profile_data.h"

#include <string.h>

#include "proto/error.h"

/* Appends to an array of pointers, whose own pointer is at place. */
static bool extend(void *place, size_t *count, const void *more, size_t n_more)
{
	void **items;

	if (!n_more)
		return true;
	memcpy(&items, place, sizeof(items));
	if (!(items = reallocarray(items, *count + n_more, sizeof(*items))))
		return false;
	memcpy(items + *count, more, n_more * sizeof(*items));
	memcpy(place, &items, sizeof(items));
	*count += n_more;
	return true;
}

static int add_page(struct pc_profile_data *data, Pcd__Reply *reply)
{
	Pcd__Profile *all = &data->all, before = *all;
	const Pcd__Profile *page = reply->profile;

	if (!extend(&data->pages, &data->n_pages, &reply, 1)) {
		pc_reply_free(reply);
		return pc_fail_no_memory();
	}
	*all = *page;
	all->files = before.files, all->n_files = before.n_files;
	all->threads = before.threads, all->n_threads = before.n_threads;
	all->stacks = before.stacks, all->n_stacks = before.n_stacks;

	return extend(&all->files, &all->n_files, page->files, page->n_files) &&
	                       extend(&all->threads, &all->n_threads, page->threads,
	                              page->n_threads) &&
	                       extend(&all->stacks, &all->n_stacks, page->stacks, page->n_stacks)
	               ? 0
	               : pc_fail_no_memory();
}

int pc_profile_data_fetch(struct pc_profile_data *data, struct pc_channel *channel, uint64_t id,
                          Pcd__ProfileRequest__Action action)
{
	Pcd__ProfileRequest read = PCD__PROFILE_REQUEST__INIT;
	Pcd__Request request = PCD__REQUEST__INIT;
	int r;

	read.id = id;
	read.action = action;
	request.kind_case = PCD__REQUEST__KIND_PROFILE;
	request.profile = &read;
	do {
		Pcd__Reply *reply = NULL;

		read.first_file = data->all.n_files;
		read.first_thread = data->all.n_threads;
		read.first_stack = data->all.n_stacks;
		r = pc_channel_call(channel, &request, PCD__REPLY__KIND_PROFILE, &reply, NULL);
		if (r == 0)
			r = add_page(data, reply);
	} while (r == 0 && data->all.more);
	return r;
}

void pc_profile_data_clear(struct pc_profile_data *data)
{
	while (data->n_pages)
		pc_reply_free(data->pages[--data->n_pages]);
	free(data->pages);
	free(data->all.files);
	free(data->all.threads);
	free(data->all.stacks);
}
