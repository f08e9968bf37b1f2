/* Reads and changes the cells of the field that the kernels step (backend/cpu/field/table.h). The calls that
 * take `cells` work on `now` or on `seen`. */
#pragma once

#include "backend/cpu/field/table.h"
#include "census/island.h"

/* The tiles that may be stepped. Those beyond leave room to look at an island from all sides. */
enum { FIRST_TILE = 3, LAST_TILE = FIELD_SIDE - 4 };

typedef struct {
    FieldCells cells;
    Bounds box; /* in tiles: all that are awake, and all that have a live cell in their window */

    const FieldKernel *kernel;
    int bitplane_bits;
    Pages memory;
    RuleProgram *program;
    uint32_t *seen;
    PassCounts *counts;
    uint64_t tile_sets[2][FIELD_SIDE];
} Field;

#define NO_TILES ((Bounds){{FIELD_SIDE, FIELD_SIDE}, {-1, -1}})

/* The plan must have one of the CPU's kernels. Free the field after a failure too. */
bool field_create(Field *field, const BlockPlan *plan, Error *error);
void field_free(Field *field);

static inline Bounds tiles_in_cells(Bounds tiles)
{
    for (int axis = 0; axis < AXES; axis++) {
        tiles.low[axis] *= FIELD_TILE;
        tiles.high[axis] = tiles.high[axis] * FIELD_TILE + FIELD_TILE - 1;
    }
    return tiles;
}

/* Takes from 1 to so many passes, and returns how many. It stops when all tiles sleep, or when the box has
 * grown. The box must be within the tiles that may be stepped. */
int64_t field_step(Field *field, int64_t passes);

/* Adds the counts of the last pass's generations, if it recorded them. All changes count as births. */
void field_add_counts(const Field *field, LifeCounts counts[FIELD_PASS]);

/* Both may grow the box. The second is false, and does nothing, if the cells are not well inside the field.
 */
void field_wake(Field *field, Bounds tiles);
bool field_add(Field *field, Bounds bounds, const uint64_t *rows);

/* Empties the tiles and puts them to sleep. The box is left to the caller. */
void field_clear(Field *field, Bounds tiles);

/* Inverts the cells of an island's rows, and wakes nothing. */
void field_flip(const Field *field, uint32_t *cells, Bounds bounds, const uint64_t *rows);

/* Looks for a live cell within the bounds, strip by strip. `at` starts as their first corner, and may come
 * back for the next search. */
bool field_find(const Field *field, const uint32_t *cells, Bounds bounds, int64_t at[AXES]);

/* All cells that are connected to a live one by steps of up to `reach` cells, which is at most 3. False if
 * they are too many for an island, or have a side longer than `longest`. */
bool field_island(const Field *field, const uint32_t *cells, const int64_t at[AXES], int reach,
                  int64_t longest, Island *island);

/* Those of an island's cells that are alive now. False if there are none. */
bool field_alive_in(const Field *field, const Island *area, Island *alive);

/* Of the tiles that are awake. */
uint64_t field_hash(const Field *field);

/* The sum of cell_hash over all live cells. */
uint64_t field_sum_cells(const Field *field);

static inline uint64_t cell_hash(int64_t row, int64_t column)
{
    return mix64(((uint64_t)row << 32) + (uint64_t)column);
}
