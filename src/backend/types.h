/* The plain data that the engine and the back ends hand to each other. block.h has the calls. */
#pragma once

#include "base/words.h"
#include "model/checksum.h"
#include "rule/stencil.h"

enum { MAX_PASS_GENERATIONS = 64 };

/* The fastest kernels take this many generations for each trip to memory, so a pass is fastest if its length
 * is a multiple of this. */
enum { GENERATIONS_IN_CACHE = 8 };

typedef struct Backend Backend;

typedef enum { SIDE_NORTH, SIDE_SOUTH, SIDE_WEST, SIDE_EAST, SIDE_COUNT } Side;

/* Keeps the compiled rules of blocks that have been freed, for later blocks to reuse. Compiling can take
 * longer than a small universe's whole run. Start it as {0}, and use it from one thread. */
typedef struct {
    int count;
    struct RuleProgram *spares[4];
} RuleCache;

void rule_cache_clear(RuleCache *cache);

/* All that is needed to make a block. */
typedef struct {
    Cell origin;                    /* the top-left cell, in the universe */
    bool wraps_rows, wraps_columns; /* the block is its own neighbour above and below, or at its sides */
    Extent size;                    /* at least depth * reach each way */
    int64_t depth;                  /* the most generations on one set of ghosts */
    bool is_wall[SIDE_COUNT];       /* nothing lives beyond that side */
    bool overlaps;            /* order the work so that messages travel meanwhile; the same on all ranks */
    bool has_rim;             /* the block is too large for the cache; see block_step_rim() */
    bool may_skip;            /* pass over settled regions, once that pays */
    bool starts_mostly_empty; /* a guess that most of the first state is empty */
    bool is_sparse;           /* time and memory go by the live cells alone; the same on all ranks */
    int64_t most_bytes;       /* the memory that a sparse block may take, or 0 for no limit */
    bool is_copy;             /* see block_create_copy() */
    const Stencil *stencil;   /* must outlive the block */
    RuleCache *rules;         /* must outlive the block too; may be NULL */
    const Backend *backend;

    /* In any call on a block, a device may fail, or a sparse block may run out of memory. The call then calls
     * on_loss before it returns. Its results, and those of all later calls, must not be used. on_loss may be
     * NULL. */
    void (*on_loss)(void *owner, const Error *error);
    void *owner;
} BlockPlan;

/* A block is lone if it is the whole universe, and so needs no ghosts from another rank. */
static inline bool block_is_lone(const BlockPlan *plan)
{
    return (plan->wraps_rows || (plan->is_wall[SIDE_NORTH] && plan->is_wall[SIDE_SOUTH])) &&
           (plan->wraps_columns || (plan->is_wall[SIDE_WEST] && plan->is_wall[SIDE_EAST]));
}

typedef struct Block Block;

/* The cells in a tile of the tiled layout. The memory of a sparse block is reckoned in such tiles. */
enum { CELLS_PER_TILE = 2048 };

typedef enum { CELLS_ADD, CELLS_FLIP } CellEdit;

/* A part of a population map, and where the block lies on it. */
typedef struct {
    int64_t *counts, pitch; /* a count for each tile, in rows that are `pitch` apart */
    int64_t tile;           /* the side of a tile in cells, which is a power of two */

    /* The block's top-left cell, counted in cells from the map part's top-left cell. The row may be
     * negative. */
    Cell origin;
    int64_t rows; /* in tiles */
} MapPart;

/* The pieces of edge that neighbours exchange before each pass. A block's edge on one side becomes the ghost
 * on the opposite side of the block beyond it. The western and eastern edges are each sent in two pieces. The
 * upper pieces are the early ones: a pass needs them first and finishes them first, so they travel while the
 * lower rows are stepped. */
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

/* The memory of one piece. It belongs to the block, and stays in the same place for the block's whole life.
 * The count may be 0, as it is for all pieces of a lone block. */
typedef struct {
    uint64_t *words;
    int64_t count;
} Span;

/* A word of a sparse block's edge; see block_rest_of_edge(). */
typedef struct {
    int64_t position; /* of the word's bit 0 among the bits of its part of the frame */
    uint64_t bits;
} EdgeWord;

/* `changes` is births plus deaths, and `dying` counts the cells in the states above 1. */
typedef struct {
    int64_t population, changes, dying;

    /* With chance, can_change says that some draw could have changed a cell or a ghost. With chances by count
     * alone, has_draws says that the fate of a cell or a ghost depended on a draw. Both are set even in a
     * generation that is not counted. */
    bool can_change;
    bool has_draws;
} Counts;

/* A pass is several generations, between which the caller reads and changes no cell. */
typedef struct {
    int64_t generation; /* of the state that the pass starts from */
    int64_t generations;
    uint64_t counted; /* bit i asks for counts[i], which describe the pass's generation i + 1 */
    Counts counts[MAX_PASS_GENERATIONS];

    /* A generation's signature is a hash of how the block differs from two generations before. Only the
     * signatures from index `signed_from` on are filled in. Signatures can be compared only within an
     * unbroken series of signed generations. */
    int64_t signed_from;
    uint64_t signatures[MAX_PASS_GENERATIONS];
} Pass;

/* A leap is any number of generations at once, of which only the last can be counted. The back end takes as
 * many of the wanted generations as suits it. It takes none if the deadline comes first. */
typedef struct {
    int64_t generations;      /* the most that are wanted, and afterwards those that were taken */
    int64_t safe_generations; /* after more, a pattern that does not repeat might have left the plane */
    double deadline;          /* by clock_seconds() */
    bool is_counted;          /* allowed only in a leap of a single generation */
    Counts counts;
    bool is_out_of_memory; /* not even one generation fits; the cells are as they were */
} Leap;

typedef struct Quadtree Quadtree;
