/*
 * The index cuts the addresses into pieces, at each start and end of a range. The ranges then take
 * their pieces from the last range to the first, and skip those that are taken. However the ranges
 * overlap, that costs little more than the sort.
 */
#include "libclient/profile/writer/ranges.h"

#include "libclient/profile/writer/grow.h"

/* It ends where the next begins. */
struct pc_piece {
	uint64_t start;
	uint32_t owner; /* the range's index + 1, or 0 */
	uint32_t skip;  /* this many pieces from here on are known to be taken */
};

bool pc_ranges_add(struct pc_ranges *ranges, struct pc_range range)
{
	if (range.start >= range.end)
		return true;
	struct pc_range *grown = pc_grow(ranges->items, ranges->count, sizeof(*grown));
	if (!grown)
		return false;
	ranges->items = grown;
	grown[ranges->count++] = range;
	return true;
}

static int by_start(const void *left, const void *right)
{
	const struct pc_piece *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* The last that starts at or before the address, which the first must do. */
static struct pc_piece *piece_at(const struct pc_ranges *ranges, uint64_t address)
{
	size_t low = 0, high = ranges->n_pieces;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		if (ranges->pieces[middle].start <= address)
			low = middle;
		else
			high = middle;
	}
	return &ranges->pieces[low];
}

/* There always is one, since no range has the last piece. */
static struct pc_piece *first_free_from(struct pc_piece *piece)
{
	for (; piece->skip; piece += piece->skip)
		piece->skip += piece[piece->skip].skip;
	return piece;
}

bool pc_ranges_index(struct pc_ranges *ranges)
{
	if (!ranges->count)
		return true;
	if (!(ranges->pieces = calloc(2 * ranges->count, sizeof(*ranges->pieces))))
		return false;
	for (size_t i = 0; i < ranges->count; i++) {
		ranges->pieces[ranges->n_pieces++].start = ranges->items[i].start;
		ranges->pieces[ranges->n_pieces++].start = ranges->items[i].end;
	}
	qsort(ranges->pieces, ranges->n_pieces, sizeof(*ranges->pieces), by_start);

	for (size_t owner = ranges->count; owner > 0; owner--) {
		const struct pc_range *range = &ranges->items[owner - 1];
		struct pc_piece *piece = piece_at(ranges, range->start);

		while ((piece = first_free_from(piece))->start < range->end)
			*piece = (struct pc_piece){ piece->start, (uint32_t)owner, .skip = 1 };
	}
	return true;
}

const struct pc_range *pc_ranges_find(const struct pc_ranges *ranges, uint64_t address)
{
	if (!ranges->n_pieces || address < ranges->pieces[0].start)
		return NULL;
	uint32_t owner = piece_at(ranges, address)->owner;
	return owner ? &ranges->items[owner - 1] : NULL;
}

void pc_ranges_clear(struct pc_ranges *ranges)
{
	free(ranges->items);
	free(ranges->pieces);
	*ranges = (struct pc_ranges){ 0 };
}
