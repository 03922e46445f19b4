/*
 * The numbers of the heat map. A layer is one choice of its menu, with a value for some of the
 * cells of a grid. A grid has a row for each rank or process, and lists its cells once for all its
 * layers.
 */
#pragma once

#include "cli/html/page.h"

enum heat_grid_kind {
	HEAT_THREADS,
	HEAT_RANKS, /* one cell in each row */
	HEAT_CPUS,  /* one row */
	HEAT_GRID_KINDS,
};

/* Whose value it is. */
struct heat_place {
	int32_t report; /* an index into the page's reports */
	int32_t rank;   /* or PC_UNKNOWN */
	int32_t pid;    /* or 0 */
	int32_t id;     /* a tid or a CPU */
};

struct heat_cell {
	struct heat_place place;
	const char *name; /* a thread's, or "" */
	uint32_t index;   /* in the order of arrival */
};

struct heat_grid {
	struct heat_cells PC_LIST(struct heat_cell) cells;
	struct pc_map *indexes;
};

struct heat_value {
	struct pc_amount amount;
	uint32_t status; /* an index into the statuses, where 0 is exact */
};

struct heat_layer {
	const char *group, *title, *unit;
	const char *note; /* or NULL */
	enum heat_grid_kind grid;
	const struct pc_region *region;                       /* or NULL */
	struct heat_values PC_LIST(struct heat_value) values; /* by a cell's index */
	uint32_t n_given;
};

struct heat_map {
	struct page *page;
	struct heat_grid grids[HEAT_GRID_KINDS];
	struct heat_layers PC_LIST(struct heat_layer) layers;
	struct text_table statuses;
};

/* A rank gets the highest of the values that it is given. name and accuracy may be NULL. */
void heat_layer_set(struct heat_map *map, struct heat_layer *layer, struct heat_place place,
                    const char *name, struct pc_amount amount, const struct pc_accuracy *accuracy);

/* Keeps the layer if it has anything to compare. */
void heat_map_add(struct heat_map *map, const struct heat_layer *layer);

void heat_map_write_data(struct heat_map *map);
