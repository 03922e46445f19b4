/* From region tables to the regions of a result document. */
#pragma once

#include "libclient/regions/tree.h"
#include "libclient/requests/channel.h"

/* Adds a table's totals to the tree. Whatever is damaged is left out, and noted. */
void pc_table_read(const void *table, size_t size, struct pc_tree *tree);

/* Puts into the document the regions of all the tables that belong to a session. */
int pc_document_fetch_regions(json_t *document, struct pc_channel *channel, uint64_t session);
