/* What a back end must offer. block.c takes the engine's calls (block.h), owns the edges, and passes the rest
 * on through these tables:
 *
 *     engine --> block.h --> Backend --> Layout --> cells, wherever the back end keeps them
 *                              |
 *                              +-- cpu/        one for each instruction set
 *                              +-- hashlife/   the plane as a quadtree, which leaps
 *                              +-- reference/  a cell at a time
 *                              +-- cuda/       on a GPU
 *
 * A new back end is a folder, and a line in the list in backends.c. The suite in tests/unit/test_engine.c
 * then runs on it. */
#pragma once

#include "backend/band.h"
#include "backend/edges.h"

/* A way of keeping and stepping a block's cells. The calls mean what those in block.h mean. */
typedef struct {
    /* The most host memory that the cells take. */
    int64_t (*bytes)(const BlockPlan *plan);

    /* See block_tile_bytes(). Both are NULL in a layout that steps empty space. */
    int64_t (*bytes_per_tile)(const BlockPlan *plan);
    int64_t (*tile_bytes)(const void *cells);

    /* For a device, or else NULL: its memory that the cells take, and a refusal if it lacks so much. */
    int64_t (*device_bytes)(const BlockPlan *plan, int copies);
    bool (*has_room)(const BlockPlan *plan, int copies, Error *error);

    /* The plan and the edges outlive the result, which is the `cells` of the other calls. */
    void *(*create)(const BlockPlan *plan, Edges *edges, Error *error);
    void (*free)(void *cells);

    /* A layout has one of these two. The first writes any region, and the second whole rows. */
    void (*write_part)(void *cells, Region region, const uint64_t *plain, int64_t pitch);
    void (*write_rows)(void *cells, int64_t first_row, int64_t rows, const uint64_t *plain, int64_t pitch);
    void (*edit)(void *cells, CellWord word, CellEdit edit);

    /* Prepares for the next pass, after cells were written. The edges may be on their way, and are left
     * alone. It may be NULL. */
    void (*start)(void *cells);

    /* Fills all the own edges. It may be NULL where there are none, or where `start` has filled them. */
    void (*publish)(void *cells);

    void (*read)(const void *cells, Region region, uint64_t *plain, int64_t pitch);

    /* Both are NULL in a layout that cannot tell. */
    bool (*lists_occupied)(const void *cells);
    bool (*next_occupied)(const void *cells, int64_t *cursor, Region *region);

    /* A layout has one of these two. The first counts any part of the block, and the second whole rows. They
     * are given only cells that fall in the window. */
    void (*count_part)(const void *cells, const MapPart *map_part, Region part);
    void (*count_map)(const void *cells, const MapPart *map_part, int64_t first_row, int64_t end_row);

    /* For two blocks of one back end that both have this layout. It returns -1 if they keep their cells too
     * differently, and may be NULL. */
    int64_t (*differences)(const void *cells, const void *other);

    /* The first is NULL if the answer is always block_depth(), and the second if there is never a rim. */
    int64_t (*longest_pass)(const void *cells);
    void (*step_rim)(void *cells);

    /* The counts come zeroed, and no generation is signed. Any of the three may be NULL. A lone block gets no
     * ghosts: its layout wraps round by itself, and takes passes of any length. */
    void (*pass_begin)(void *cells, Pass *pass);
    void (*pass_continue)(void *cells, Pass *pass);
    void (*pass_finish)(void *cells, Pass *pass);

    /* Both are NULL but in a layout that leaps. That has the whole plane in one block, and takes no passes.
     */
    void (*leap)(void *cells, Leap *leap);
    Quadtree *(*quadtree)(void *cells);
} Layout;

/* Whether a map only asks for the block's population, which some layouts keep. */
static inline bool map_is_one_total(const MapPart *map_part, Region part, Extent block)
{
    return map_part->tile > MAX_SIDE && part.rows == block.rows && part.columns == block.columns;
}

/* Work on all of a block's cells at once, with the meanings in block.h. A device has its own, so that the
 * cells need not cross to the host. */
typedef struct {
    const Layout *copy_layout; /* only creates, frees, writes rows and reads */
    void (*fill_soup)(Block *block, uint64_t seed, double density);
    void (*assign)(Block *block, Block *source);
    void (*swap)(Block *block, Block *copy);
    bool (*differs)(Block *block, Block *copy);
    CellSum (*sum)(Block *block);
} WholeBlockCalls;

/* For sparse blocks that make tiles there are the second, whose copies have the back end's own layout. */
extern const WholeBlockCalls host_calls, sparse_calls;

/* The band of a sparse block, which is also the largest region that `next_occupied` may give. */
enum { NARROW_BAND_ROWS = 32, NARROW_BAND_COLUMNS = 4096 };

/* What a back end with several layouts has seen of a block, to choose among them; see cpu/cpu.c. */
typedef struct {
    bool has_looked;
    uint64_t *scratch;       /* some plain rows, and then a digest of each sampled tile */
    int64_t age;             /* generations: since the last look or change; if tiled, of being too busy */
    int64_t gap, widest_gap; /* between looks */
    double busy_tiles;       /* the area that was last seen to change, in tiles */

    RuleCache rules; /* if the plan has none, so that a new crop need not compile the rule again */
} Activity;

struct Block {
    BlockPlan plan;
    Edges edges;
    const Layout *layout;
    void *cells;
    Region crop;           /* empty unless the block is cropped; see cpu/cropped/cropped.h */
    Band band;             /* see block_bands() */
    Band whole_rows;       /* for block_write(); a sparse block with tiles has none */
    int64_t differing_row; /* where host_calls last found a difference from a copy */
    Activity activity;
};

struct Backend {
    const char *name;
    const Layout *layout;               /* where it has several, the one that skips settled regions */
    const WholeBlockCalls *whole_block; /* NULL for host_calls */
    int64_t slowdown;                   /* about how many times slower than a CPU's kernels it is, or 0 */
    const void *variant;                /* tells apart the back ends that share a layout */
    bool is_automatic;                  /* "auto" may choose it */

    /* Each of these may be NULL, which stands for yes. Only a device needs the last three. */
    bool (*runs_here)(const Backend *backend);
    bool (*can_step)(const Stencil *stencil, Error *error);
    bool (*open)(Error *error);
    bool (*check)(const Backend *backend, const Stencil *stencil, Error *error);

    double (*logic_peak)(const Backend *backend, const Stencil *stencil); /* NULL if it is unknown */
    const char *(*device)(void); /* its name; NULL if the cells are on the host */

    /* NULL unless it has several layouts: the most memory that a block takes in any of them or during a
     * change, and the layout that a new block gets. The third may give the block another layout and other
     * cells. It is called after each pass, and with NULL after a start. */
    int64_t (*bytes)(const BlockPlan *plan);
    const Layout *(*first_layout)(Block *block);
    void (*reconsider)(Block *block, const Pass *pass);

    /* For a block that has a crop. The first gives it a layout in which every cell can be written. The second
     * is called in a pass once the ghosts are there, and may change the layout to make room for them. */
    void (*uncrop)(Block *block);
    void (*admit_ghosts)(Block *block, Pass *pass);
};

/* Each is a list that ends with an entry without a name, and has the fastest first. */
extern const Backend cpu_backends[], reference_backends[], cuda_backends[], hashlife_backends[];

/* Whether this CPU can run the kernel that is the back end's variant. */
bool cpu_runs_here(const Backend *backend);

/* Whether a GPU can run the rule, and the node has one that no earlier rank of the job takes. */
bool cuda_is_left_for(const Stencil *stencil);

/* Starts a layout whose cells were written, and fills its edges if anything will need them. */
void layout_start(const Layout *layout, void *cells, const BlockPlan *plan);
