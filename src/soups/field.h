/* Reads and changes the cells of the field, the square of tiles on which a soup search runs its soups.
 * backend/cpu/field/table.h describes the field and steps it. The calls that take `cells` work on the present
 * cells (`now`) or on the marks (`seen`). */
#pragma once

#include "backend/cpu/field/table.h"
#include "census/island.h"

/* Only the tiles from FIRST_TILE to LAST_TILE may be stepped. Those beyond leave room to look at an island
 * from all sides. */
enum { FIRST_TILE = 3, LAST_TILE = FIELD_SIDE - 4 };

typedef struct {
    FieldCells cells;
    Bounds box; /* in tiles: all that are awake, and all with a live cell in their padded tile */

    const FieldKernel *kernel;
    int section_bits; /* a strip is stored in 2^section_bits sections */
    Pages memory;
    RuleProgram *program;
    uint32_t *seen;
    PassCounts *counts;
    uint64_t tile_sets[2][FIELD_SIDE];
} Field;

#define NO_TILES ((Bounds){{FIELD_SIDE, FIELD_SIDE}, {-1, -1}})

/* The plan must have one of the CPU's kernels. Call field_free after a failure too. */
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

/* Takes at least one pass and at most `passes`, and returns how many. It stops early when all tiles sleep, or
 * when the box has grown. The box must be within the tiles that may be stepped. */
int64_t field_step(Field *field, int64_t passes);

/* Adds the counts of the last pass's generations, if it recorded them. All changes count as births. */
void field_add_counts(const Field *field, LifeCounts counts[FIELD_PASS]);

/* field_wake wakes these tiles. field_add adds cells, given as plain rows, and wakes the tiles around them.
 * It returns false, and does nothing, if they are too near the field's edge. Both may grow the box. */
void field_wake(Field *field, Bounds tiles);
bool field_add(Field *field, Bounds bounds, const uint64_t *rows);

/* Empties the tiles and puts them to sleep. The box is left to the caller. */
void field_clear(Field *field, Bounds tiles);

/* Inverts the cells of an island's rows, and wakes nothing. */
void field_flip(const Field *field, uint32_t *cells, Bounds bounds, const uint64_t *rows);

/* Looks for a live cell within the bounds, strip by strip, and sets `at` to it. Set `at` to the top-left
 * corner of the bounds for the first call. A later call goes on from where `at` was left. */
bool field_find(const Field *field, const uint32_t *cells, Bounds bounds, int64_t at[AXES]);

/* Makes an island of all cells that are connected to the live cell `at` by steps of up to `reach` cells,
 * which is at most 3. Returns false if they do not fit in an island, or have a side longer than `longest`. */
bool field_island(const Field *field, const uint32_t *cells, const int64_t at[AXES], int reach,
                  int64_t longest, Island *island);

/* Makes an island of the cells of `area` that are alive now. Returns false if there are none. */
bool field_alive_in(const Field *field, const Island *area, Island *alive);

/* A hash of the cells in the tiles that are awake. */
uint64_t field_hash(const Field *field);

/* The sum of cell_hash over all live cells. */
uint64_t field_sum_cells(const Field *field);

static inline uint64_t cell_hash(int64_t row, int64_t column)
{
    return mix64(((uint64_t)row << 32) + (uint64_t)column);
}
