/* What uthash leaves to its users. */
#pragma once

#include <stdlib.h>
#include <uthash.h>

/* Empties a table whose handles are named hh, and frees each item. */
#define HASH_FREE_ALL(head)                           \
	do {                                          \
		__typeof__(head) item_ = (head);      \
                                                      \
		HASH_CLEAR(hh, head);                 \
		while (item_) {                       \
			void *next_ = item_->hh.next; \
                                                      \
			free(item_);                  \
			item_ = next_;                \
		}                                     \
	} while (0)
