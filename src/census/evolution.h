/* Steps the cells of a sector as bitmaps, in tiles of 4 x 55 cells. A tile is computed only if something near
 * it differs from two generations ago. So empty space, still lifes and blinkers cost nothing after the first
 * two steps. */
#pragma once

#include "sector.h"

/* What the rule does with a cell that has a certain number of live cells among its 3 x 3. Each field is all
 * ones or all zeros, to serve as a mask. The pairs are indexed by whether the cell itself is alive. */
typedef struct {
    uint64_t digits[4];  /* the binary digits of that number, lowest first */
    uint64_t always[2];  /* the cell lives in the next generation */
    uint64_t depends[2]; /* it depends on where the neighbours are, so the rule's table decides */
} RuleTerm;

/* A set of tiles, with a bit for each. A row of tiles is called a tier, and begins on a new word. */
typedef struct {
    uint64_t *words;
    int64_t first_tier, last_tier; /* no tier outside these has a tile in the set */
} TileSet;

typedef struct {
    const Sector *sector;
    int64_t generation;
    Bitmap cells[2]; /* by the parity of the generation */
    Bitmap early;    /* the cells that were alive in generation 0 or 1 */
    Bitmap stirred;  /* the cells that have ever differed from two generations before */

    Bitmap used; /* a bit for each word in which any of those bitmaps may have a cell */

    TileSet due, woken;             /* the tiles to compute in this step, and in the next */
    TileSet changed;                /* the tiles that have ever changed, whose words are marked in `used` */
    int64_t tier_words, most_words; /* in a tier, and in a bitmap */

    bool counts;            /* the populations are kept only after evolution_start_with */
    int64_t populations[2]; /* by the parity of the generation */

    RuleTerm terms[AROUND];
    int term_count;
    Pages memory;
    Pages tile_memory;
} Evolution;

/* One evolution serves every sector of the same universe. Call evolution_free after a failure too. */
bool evolution_create(Evolution *evolution, const Sector *sector, Error *error);
void evolution_free(Evolution *evolution);

/* Both begin afresh at generation 0: with the sector's whole state, or with only these cells. */
void evolution_start(Evolution *evolution, const Sector *sector);
void evolution_start_with(Evolution *evolution, const Sector *sector, CellList cells);

/* Computes one generation. It fails only if the sector's reader interrupts it (see sector_poll). */
bool evolution_step(Evolution *evolution, Error *error);

/* Takes out cells that share no neighbour with any other, as if they had never been there. */
void evolution_remove(Evolution *evolution, CellList cells);

static inline const uint8_t *evolution_present(const Evolution *evolution)
{
    return evolution->cells[evolution->generation & 1];
}

/* The cells that have been alive, from `first` on, as bitmap_peek gives them. */
static inline uint64_t evolution_seen(const Evolution *evolution, int64_t first)
{
    return bitmap_peek(evolution->early, first) | bitmap_peek(evolution->stirred, first);
}

/* Whether only still lifes and oscillators of period 2 are left. */
static inline bool evolution_sleeps(const Evolution *evolution)
{
    return evolution->due.first_tier > evolution->due.last_tier;
}
