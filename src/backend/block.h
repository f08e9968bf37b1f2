/* One rank's cells, as the engine sees them. Rows and columns here count from the block's own top-left cell.
 *
 * How and where the cells are kept is private to a back end (backend.h): they need not be in host memory.
 * Every pointer in this header is to host memory, the edges and ghosts too, and cells cross only by copying.
 *
 * Cells go in and out as plain rows (base/bits.h). A cell has the stencil's number of `planes` as bits, of
 * which bit 0 says whether it is alive. Each plane of a row is a plain row of its own, so that plane p of row
 * r begins at word (r * planes + p) * pitch. Counts, maps and edits are about the live cells. */
#pragma once

#include "base/words.h"
#include "model/checksum.h"
#include "rule/stencil.h"

enum { MAX_PASS_GENERATIONS = 64 };

/* The fastest kernels take so many generations for each trip to memory, so a pass is best a multiple of it.
 */
enum { GENERATIONS_IN_CACHE = 8 };

typedef struct Backend Backend;

/* The fastest back end with this name, or of all for "auto", that can run the rule here. "cuda+cpu" is "cuda"
 * for as many of a node's ranks as it has GPUs, and "auto" for the others. NULL on failure. */
const Backend *backend_choose(const char *name, const Stencil *stencil, Error *error);

/* For planning a job that will run elsewhere: the back end of a device with this name, if it could run the
 * rule, whether or not this machine has the device. Otherwise NULL. */
const Backend *backend_of_absent_device(const char *name, const Stencil *stencil);

/* Has a device compile the rule and step a few cells beside the reference. Once that has gone well, it
 * returns at once for that rule. */
bool backend_check(const Backend *backend, const Stencil *stencil, Error *error);

const char *backend_name(const Backend *backend);
const char *backend_device(const Backend *backend); /* its name, or NULL if the cells are on the host */
bool backend_can_skip(const Backend *backend);
bool backend_has_gpu_code(void);

/* All that this machine can run, from index 0 on, and then NULL. Several may have the same name. */
const Backend *backend_at(int index);

/* The names that "auto" chooses among on this machine, such as "avx2 portable". Scripts run real work on each
 * of them, so the reference is left out. */
Excerpt backend_names(void);

/* About how many times as long as under B3/S23 on a CPU a cell's update takes. It errs on the slow side. */
int64_t backend_update_cost(const Backend *backend, const Stencil *stencil);

/* The cell updates a second that one core or GPU would reach if it did nothing but the rule's logic, or 0 if
 * that is unknown. A core's is measured, so the call takes a moment. */
double backend_logic_peak(const Backend *backend, const Stencil *stencil);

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
    bool starts_sparse;     /* a guess that most of the first state is empty */
    bool is_vast;           /* nothing may cost by its area or its sides; the same on all ranks */
    int64_t most_bytes;     /* that a vast block may take, or 0 for no limit */
    bool is_copy;           /* see block_create_copy() */
    const Stencil *stencil; /* must outlive the block */
    RuleCache *rules;       /* so must this, which may be NULL */
    const Backend *backend;

    /* In any call, a device may fail, or a vast block run out of memory. That call then calls this before it
     * returns, and what it and later ones give is rubbish. It may be NULL. */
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

/* The most host memory that such a block takes. For a vast one it is what it takes while it is empty, and the
 * second call tells by how much a tile of live cells adds to that. */
int64_t block_bytes(const BlockPlan *plan);
int64_t block_bytes_per_tile(const BlockPlan *plan);
enum { CELLS_PER_TILE = 2048 };

bool block_is_vast(const Block *block);

/* What a vast block's tiles take just now. It is 0 in a layout whose memory does not grow. */
int64_t block_tile_bytes(const Block *block);

/* With so many copies: the device's memory that it takes, and a refusal if that is not free just now. */
int64_t block_device_bytes(const BlockPlan *plan, int copies);
bool block_fits_device(const BlockPlan *plan, int copies, Error *error);

/* All dead. NULL on failure. */
Block *block_create(const BlockPlan *plan, Error *error);
void block_free(Block *block);

/* A state is put together, or changed between passes, with these calls. block_start then gets it ready, and
 * fills the edges. Until then the block can be read, but not counted or stepped. */
void block_write(Block *block, Region region, const uint64_t *cells, int64_t pitch);
void block_write_rows(Block *block, int64_t first_row, int64_t rows, const uint64_t *cells, int64_t pitch);
typedef enum { CELLS_ADD, CELLS_FLIP } CellEdit;
void block_edit(Block *block, CellWord word, CellEdit edit);       /* its live bits lie inside the block */
void block_fill_soup(Block *block, uint64_t seed, double density); /* every cell becomes the soup's */
void block_start(Block *block);

/* Reading is possible between passes. Bits past the region's last column come out as 0. */
void block_read(const Block *block, Region region, uint64_t *cells, int64_t pitch);

/* Whether the block knows where its cells are, without looking at empty space. Only then does the second call
 * work. That gives small regions, one by one, which do not overlap and hold all cells that are not dead. Some
 * may be empty. `cursor` starts at 0. Most callers want band_next_occupied() instead. */
bool block_lists_occupied(const Block *block);
bool block_next_occupied(const Block *block, int64_t *cursor, Region *region);

/* A part of a population map, and where the block lies on it. */
typedef struct {
    int64_t *counts, pitch;
    int64_t tile; /* a power of two */
    Cell origin;  /* the block's top-left cell, in cells from the window's; the row may be negative */
    int64_t rows; /* in tiles */
} MapWindow;

/* Adds the live cells that fall in the window. */
void block_count_map(const Block *block, const MapWindow *window);

int64_t block_population(const Block *block);

/* The block must begin on a byte of the universe's rows. */
CellSum block_sum(Block *block);

/* A copy is a block of the same size, kept on the same device, which may outlive the original. It starts with
 * all cells dead. It can be written by rows, read and summed, but not edited, counted, started or stepped. */
Block *block_create_copy(const Block *block, Error *error);

/* Between a block and one of its copies; assigning goes either way. The first two count as writing. */
void block_assign(Block *block, Block *source);
void block_swap(Block *block, Block *copy);
bool block_differs(Block *block, Block *copy);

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

Span block_edge(const Block *block, Piece piece);
Span block_ghost(const Block *block, Piece piece);

/* The edges of a vast block vary in length. The spans above hold only their beginning. Once those have
 * arrived, and before block_pass_continue, the rest of each edge must be added to the ghost that it belongs
 * to. */
typedef struct {
    int64_t position; /* of bit 0 */
    uint64_t bits;
} EdgeWord;

/* Both return a number of words, which is 0 for any other block. */
int64_t block_rest_of_edge(const Block *block, Piece piece, const EdgeWord **words);
int64_t block_rest_of_ghost(const Block *block, Piece piece);
void block_add_to_ghost(Block *block, Piece piece, const EdgeWord *words, int64_t count);

/* `changes` is births plus deaths, and `dying` counts the cells in the states above 1. */
typedef struct {
    int64_t population, changes, dying;
    bool is_restless; /* with chance, and whether counted or not: a cell or a ghost could have changed */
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

/* As a pass through no cells would leave it. */
void pass_clear_results(Pass *pass);

/* The most generations on one set of ghosts: the plan's depth, or MAX_PASS_GENERATIONS if the block is lone.
 */
int64_t block_depth(const Block *block);

/* The most generations in the next pass: that, or a multiple of it if the block has a rim just now. */
int64_t block_longest_pass(const Block *block);

/* Takes only the cells near the sides through the plan's depth of generations, with all the ghosts, and fills
 * all the edges. A pass that is longer than the depth needs this for each of its exchanges but the last. Its
 * three calls then take the whole block through all its generations, in one trip to memory. */
void block_step_rim(Block *block);

/* A pass is these three calls. The first uses only the early ghosts and edges. After the second the early
 * edges are new and the early ghosts are done with; after the third, all the others. */
void block_pass_begin(Block *block, Pass *pass);
void block_pass_continue(Block *block, Pass *pass);
void block_pass_finish(Block *block, Pass *pass);

/* Whether settled regions are being passed over just now. */
bool block_is_skipping(const Block *block);
