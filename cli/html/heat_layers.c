#include "cli/html/heat_layers.h"

#include <string.h>

static uint32_t cell_at(struct heat_map *map, enum heat_grid_kind kind, struct heat_place place,
                        const char *name)
{
	struct heat_grid *grid = &map->grids[kind];

	if (kind == HEAT_RANKS) {
		place.id = 0;
		place.pid = place.rank == PC_UNKNOWN ? place.pid : 0;
	}
	uint32_t index =
		number_of_key(map->page, &grid->indexes, &place, sizeof(place), grid->cells.size);
	if (index == grid->cells.size)
		PC_APPEND(map->page->arena, grid->cells,
		          (struct heat_cell){ place, name && kind == HEAT_THREADS ? name : "",
		                              index });
	return index;
}

static uint32_t status_of(struct heat_map *map, const struct pc_accuracy *accuracy)
{
	struct page *page = map->page;

	if (!map->statuses.texts.size)
		text_table_add(page, &map->statuses, "");
	if (!accuracy || accuracy->status == PC_EXACT)
		return 0;
	return text_table_add(page, &map->statuses,
	                      pc_arena_format(page->arena, "%s%s%s",
	                                      pc_status_name(accuracy->status),
	                                      *accuracy->reason ? ": " : "", accuracy->reason));
}

void heat_layer_set(struct heat_map *map, struct heat_layer *layer, struct heat_place place,
                    const char *name, struct pc_amount amount, const struct pc_accuracy *accuracy)
{
	uint32_t index = cell_at(map, layer->grid, place, name), status = status_of(map, accuracy);

	if (!PC_RESERVE(map->page->arena, layer->values, index + 1UL))
		return;
	while (layer->values.size <= index)
		layer->values.items[layer->values.size++] = (struct heat_value){ PC_NO_AMOUNT, 0 };

	/* A thread comes twice only if its id was used again. */
	struct heat_value *value = &layer->values.items[index];
	layer->n_given += !value->amount.kind && !value->status;
	value->amount = layer->grid == HEAT_RANKS ? pc_amount_max(value->amount, amount)
	                                          : pc_amount_add(value->amount, amount);
	value->status = status ? status : value->status;
}

void heat_map_add(struct heat_map *map, const struct heat_layer *layer)
{
	bool has_value = false;

	PC_FOR_EACH (value, layer->values)
		has_value |= value->amount.kind != PC_AMOUNT_NONE;
	if (has_value && layer->n_given > 1)
		PC_APPEND(map->page->arena, map->layers, *layer);
}

static int compare(uint32_t a, uint32_t b)
{
	return (a > b) - (a < b);
}

/* Processes that have no rank, such as mpirun, come last, with a row each. */
static int in_row_order(const struct heat_place *a, const struct heat_place *b)
{
	int order = compare((uint32_t)a->rank, (uint32_t)b->rank);

	order = order ? order : compare((uint32_t)a->report, (uint32_t)b->report);
	return order || a->rank != PC_UNKNOWN ? order : compare((uint32_t)a->pid, (uint32_t)b->pid);
}

/* Thread ids wrap around, so they are counted from their process's. */
static int in_cell_order(const void *left, const void *right)
{
	const struct heat_place *a = &((const struct heat_cell *)left)->place,
				*b = &((const struct heat_cell *)right)->place;
	int order = in_row_order(a, b);

	order = order ? order : compare((uint32_t)a->pid, (uint32_t)b->pid);
	return order ? order
	             : compare((uint32_t)a->id - (uint32_t)a->pid,
	                       (uint32_t)b->id - (uint32_t)b->pid);
}

static struct phrase row_label(const struct page *page, const struct heat_cell *first)
{
	const struct heat_place *place = &first->place;
	const char *file = page->reports.items[place->report]->file;

	if (place->rank != PC_UNKNOWN)
		return phrase("rank %d", place->rank);
	if (place->pid > 0)
		return phrase("%s %d", *first->name ? first->name : "process", place->pid);
	if (page->reports.size == 1 || !file)
		return phrase("%s", "");
	return phrase("%.200s", strrchr(file, '/') ? strrchr(file, '/') + 1 : file);
}

static void write_row(struct page *page, const struct heat_cell *first, const struct heat_cell *end,
                      struct text_table *names)
{
	struct pc_json_writer *json = &page->json;

	pc_json_open(json, NULL, '{');
	data_text(page, "label", row_label(page, first).text);
	data_text(page, "host", page->reports.items[first->place.report]->host);
	pc_json_open(json, "ids", '[');
	for (const struct heat_cell *cell = first; cell < end; cell++)
		data_integer(page, NULL, cell->place.id);
	pc_json_close(json, ']');
	pc_json_open(json, "names", '[');
	for (const struct heat_cell *cell = first; cell < end; cell++)
		data_integer(page, NULL, text_table_add(page, names, cell->name));
	pc_json_close(json, ']');
	pc_json_close(json, '}');
}

static void write_grid(struct page *page, const char *key, struct heat_cells cells,
                       struct text_table *names)
{
	if (cells.size)
		qsort(cells.items, cells.size, sizeof(*cells.items), in_cell_order);
	pc_json_open(&page->json, key, '[');
	for (uint32_t first = 0, end = 0; first < cells.size; first = end) {
		while (end < cells.size &&
		       in_row_order(&cells.items[first].place, &cells.items[end].place) == 0)
			end++;
		write_row(page, &cells.items[first], &cells.items[end], names);
	}
	pc_json_close(&page->json, ']');
}

static struct heat_value value_of(const struct heat_layer *layer, const struct heat_cell *cell)
{
	return cell->index < layer->values.size ? layer->values.items[cell->index]
	                                        : (struct heat_value){ PC_NO_AMOUNT, 0 };
}

static const char *const grid_names[HEAT_GRID_KINDS] = { "threads", "ranks", "cpus" };

static void write_layer(const struct heat_map *map, const struct heat_layer *layer)
{
	struct page *page = map->page;
	struct pc_json_writer *json = &page->json;
	struct heat_cells cells = map->grids[layer->grid].cells;
	bool is_exact = true;

	pc_json_open(json, NULL, '{');
	data_text(page, "group", layer->group);
	data_text(page, "title", layer->title);
	data_text(page, "unit", layer->unit);
	data_text(page, "note", layer->note ? layer->note : "");
	data_text(page, "grid", grid_names[layer->grid]);
	if (layer->region)
		data_integer(page, "region", layer->region - page->result->regions.items);
	pc_json_open(json, "values", '[');
	PC_FOR_EACH (cell, cells) {
		data_number(page, NULL, value_of(layer, cell).amount);
		is_exact &= !value_of(layer, cell).status;
	}
	pc_json_close(json, ']');
	pc_json_open(json, "statuses", '[');
	if (!is_exact)
		PC_FOR_EACH (cell, cells)
			data_integer(page, NULL, value_of(layer, cell).status);
	pc_json_close(json, ']');
	pc_json_close(json, '}');
}

void heat_map_write_data(struct heat_map *map)
{
	struct page *page = map->page;
	struct text_table names = { 0 };

	if (!chart_begin(page))
		return;
	pc_json_open(&page->json, "grids", '{');
	for (size_t kind = 0; kind < HEAT_GRID_KINDS; kind++)
		write_grid(page, grid_names[kind], map->grids[kind].cells, &names);
	pc_json_close(&page->json, '}');
	pc_json_open(&page->json, "layers", '[');
	PC_FOR_EACH (layer, map->layers)
		write_layer(map, layer);
	pc_json_close(&page->json, ']');
	data_text_table(page, "names", &names);
	data_text_table(page, "statuses", &map->statuses);
	chart_end(page);
}
