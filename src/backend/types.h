/* The plain data that the engine and the back ends hand to each other. block.h has the calls. */
#pragma once

#include "base/words.h"
#include "model/checksum.h"
#include "rule/stencil.h"

enum { MAX_PASS_GENERATIONS = 64 };

/* The fastest kernels take so many generations for each trip to memory, so a pass is best a multiple of it.
 */
enum { GENERATIONS_IN_CACHE = 8 };

typedef struct Backend Backend;

typedef enum { SIDE_NORTH, SIDE_SOUTH, SIDE_WEST, SIDE_EAST, SIDE_COUNT } Side;

/* Rules that were compiled for earlier blocks, and wait for the next. Compiling can take longer than a small
 * universe's whole run. Start it as {0}, and use it from one thread. */
typedef struct {
    int count;
    struct RuleProgram *spares[4];
} RuleCache;

void rule_cache_clear(RuleCache *cache);

typedef struct {
    Cell origin;                    /* the top-left cell, in the universe */
    bool wraps_rows, wraps_columns; /* the block is its own neighbour above and below, or at its sides */
    Extent size;                    /* at least depth * reach each way */
    int64_t depth;                  /* the most generations on one set of ghosts */
    bool is_wall[SIDE_COUNT];       /* nothing lives beyond that side */
    bool overlaps;          /* order the work so that messages travel meanwhile; the same on all ranks */
    bool has_rim;           /* it is too large for the cache; see block_step_rim() */
    bool may_skip;          /* pass over settled regions, once that pays */
    bool starts_thin;       /* a guess that most of the first state is empty */
    bool is_sparse;         /* nothing may cost by its area or its sides; the same on all ranks */
    int64_t most_bytes;     /* that a sparse block may take, or 0 for no limit */
    bool is_copy;           /* see block_create_copy() */
    const Stencil *stencil; /* must outlive the block */
    RuleCache *rules;       /* so must this, which may be NULL */
    const Backend *backend;

    /* In any call, a device may fail, or a sparse block run out of memory. That call then calls this before
     * it returns, and what it and later ones give is rubbish. It may be NULL. */
    void (*on_loss)(void *owner, const Error *error);
    void *owner;
} BlockPlan;

/* Whether the block is the whole universe, and so needs no ghosts from anyone. */
static inline bool block_is_lone(const BlockPlan *plan)
{
    return (plan->wraps_rows || (plan->is_wall[SIDE_NORTH] && plan->is_wall[SIDE_SOUTH])) &&
           (plan->wraps_columns || (plan->is_wall[SIDE_WEST] && plan->is_wall[SIDE_EAST]));
}

typedef struct Block Block;

enum { CELLS_PER_TILE = 2048 };

typedef enum { CELLS_ADD, CELLS_FLIP } CellEdit;

/* A part of a population map, and where the block lies on it. */
typedef struct {
    int64_t *counts, pitch;
    int64_t tile; /* a power of two */
    Cell origin;  /* the block's top-left cell, in cells from the window's; the row may be negative */
    int64_t rows; /* in tiles */
} MapPart;

/* What neighbours trade before each pass. A block's edge on one side is the ghost on the opposite side of
 * the block beyond it. The side columns go in two parts: the upper ones are ready, and needed, early. */
typedef enum {
    PIECE_UPPER_WEST,
    PIECE_UPPER_EAST,
    EARLY_PIECES,
    PIECE_WEST = EARLY_PIECES,
    PIECE_EAST,
    PIECE_NORTH,
    PIECE_SOUTH,
    PIECE_NORTH_WEST,
    PIECE_SOUTH_EAST,
    PIECE_NORTH_EAST,
    PIECE_SOUTH_WEST,
    PIECE_COUNT
} Piece;

static inline Piece piece_opposite(Piece piece)
{
    return (Piece)(piece ^ 1);
}

/* Owned by the block, and in the same place for its whole life. The count may be 0, as it is for all
 * pieces of a lone block. */
typedef struct {
    uint64_t *words;
    int64_t count;
} Span;

/* A word of a sparse block's edge; see block_rest_of_edge(). */
typedef struct {
    int64_t position; /* of bit 0 */
    uint64_t bits;
} EdgeWord;

/* `changes` is births plus deaths, and `dying` counts the cells in the states above 1. */
typedef struct {
    int64_t population, changes, dying;
    bool can_change; /* with chance, and whether counted or not: a cell or a ghost could have changed */
    bool has_draws;  /* likewise, with chances by count alone: the fate of one depended on a draw */
} Counts;

/* Several generations, between which no cell is read or changed. */
typedef struct {
    int64_t generation; /* of the state that the pass starts from */
    int64_t generations;
    uint64_t counted; /* bit i asks for counts[i], which describe the pass's generation i + 1 */
    Counts counts[MAX_PASS_GENERATIONS];

    /* From index `signed_from` on: a hash of how the block differs from two generations before. It means
     * something only beside the others of an unbroken series. */
    int64_t signed_from;
    uint64_t signatures[MAX_PASS_GENERATIONS];
} Pass;

/* Any number of generations at once, of which only the last can be counted. A back end that leaps takes as
 * many of them as suits it, and perhaps none, if it reaches the deadline first. */
typedef struct {
    int64_t generations;      /* the most that are wanted, and afterwards those that were taken */
    int64_t safe_generations; /* after more, a pattern that does not repeat might have left the plane */
    double deadline;          /* by clock_seconds() */
    bool is_counted;          /* only for a single generation */
    Counts counts;
    bool is_out_of_memory; /* not even one generation fits; the cells are as they were */
} Leap;

typedef struct Quadtree Quadtree;
