/* The tables of calls that a back end must offer. block.c takes the engine's calls (block.h), owns the edges,
 * and passes the rest on through these tables:
 *
 *     engine --> block.h --> Backend --> Layout --> cells, wherever the back end keeps them
 *                              |
 *                              +-- cpu/        one for each instruction set
 *                              +-- hashlife/   the plane as a quadtree, which leaps
 *                              +-- reference/  a cell at a time
 *                              +-- cuda/       on a GPU
 *
 * To add a back end, give it a folder and add it to the list in backends.c. The tests in
 * tests/unit/test_engine.c then run on it. */
#pragma once

#include "backend/band.h"
#include "backend/edges.h"

/* A layout is a way of keeping and stepping a block's cells. Each call means what the call with the like name
 * in block.h means. */
typedef struct {
    /* Returns the most host memory that the cells of such a block can take. */
    int64_t (*bytes)(const BlockPlan *plan);

    /* These serve block_bytes_per_tile() and block_tile_bytes(). Both are NULL in a layout that stores empty
     * space too. */
    int64_t (*bytes_per_tile)(const BlockPlan *plan);
    int64_t (*tile_bytes)(const void *cells);

    /* These serve block_device_bytes() and block_fits_device(). Both are NULL if the cells are in host
     * memory. */
    int64_t (*device_bytes)(const BlockPlan *plan, int copies);
    bool (*has_room)(const BlockPlan *plan, int copies, Error *error);

    /* Makes dead cells, or returns NULL on failure. The result is the `cells` argument of the other calls.
     * The plan and the edges must outlive it. */
    void *(*create)(const BlockPlan *plan, Edges *edges, Error *error);
    void (*free)(void *cells);

    /* A layout has only one of write_part, which writes any region, and write_rows, which writes whole
     * rows. */
    void (*write_part)(void *cells, Region region, const uint64_t *plain, int64_t pitch);
    void (*write_rows)(void *cells, int64_t first_row, int64_t rows, const uint64_t *plain, int64_t pitch);
    void (*edit)(void *cells, CellWord word, CellEdit edit);

    /* Prepares for the next pass, after cells were written. It must leave the edges alone, because they may
     * be in the middle of being sent. It may be NULL. */
    void (*start)(void *cells);

    /* Copies the cells along the block's sides into all its edges. It may be NULL if the block has no edges,
     * or if `start` has filled them. */
    void (*publish)(void *cells);

    void (*read)(const void *cells, Region region, uint64_t *plain, int64_t pitch);

    /* Both are NULL in a layout that cannot tell where its cells are without reading empty space. */
    bool (*lists_occupied)(const void *cells);
    bool (*next_occupied)(const void *cells, int64_t *cursor, Region *region);

    /* A layout has only one of count_part, which counts any region of the block, and count_map, which counts
     * whole rows. The caller gives them only cells that fall in the map part. */
    void (*count_part)(const void *cells, const MapPart *map_part, Region part);
    void (*count_map)(const void *cells, const MapPart *map_part, int64_t first_row, int64_t end_row);

    /* Counts the cells that differ between two blocks of one back end that both have this layout. It returns
     * -1 if the two arrange their cells too differently, and the caller then compares plain rows. It may be
     * NULL. */
    int64_t (*differences)(const void *cells, const void *other);

    /* longest_pass is NULL if its answer would always be block_depth(). step_rim is NULL in a layout that
     * never has a rim. */
    int64_t (*longest_pass)(const void *cells);
    void (*step_rim)(void *cells);

    /* The three parts of a pass, any of which may be NULL. They get a pass whose counts are zero and which
     * has no signatures yet. A lone block gets no ghosts, so its layout must wrap round by itself, and must
     * take passes that are longer than the plan's depth. */
    void (*pass_begin)(void *cells, Pass *pass);
    void (*pass_continue)(void *cells, Pass *pass);
    void (*pass_finish)(void *cells, Pass *pass);

    /* Only a layout that leaps has these two. Such a layout has the whole plane in one block, and takes no
     * passes. */
    void (*leap)(void *cells, Leap *leap);
    Quadtree *(*quadtree)(void *cells);
} Layout;

/* Whether a count asks only for the population of the whole block, as block_population() does. A layout that
 * keeps its population can then answer without reading any cells. */
static inline bool map_is_one_total(const MapPart *map_part, Region part, Extent block)
{
    return map_part->tile > MAX_SIDE && part.rows == block.rows && part.columns == block.columns;
}

/* The calls that work on all of a block's cells at once. block.h says what they mean. A device has its own
 * set of them, so that its cells need not cross to the host. */
typedef struct {
    const Layout *copy_layout; /* the layout of a copy; NULL for the back end's own */
    void (*fill_soup)(Block *block, uint64_t seed, double density);
    void (*assign)(Block *block, Block *source);
    void (*swap)(Block *block, Block *copy);
    bool (*differs)(Block *block, Block *copy);
    CellSum (*sum)(Block *block);
} WholeBlockCalls;

/* The sets in host.c. sparse_calls serves sparse blocks whose back end skips empty space, and host_calls
 * serves all other blocks in host memory. */
extern const WholeBlockCalls host_calls, sparse_calls;

/* The size of a sparse block's band. No region that `next_occupied` gives may be larger. */
enum { NARROW_BAND_ROWS = 32, NARROW_BAND_COLUMNS = 4096 };

/* What a back end with several layouts has seen of a block, from which it chooses the layout. cpu/layouts.c
 * keeps this up to date, and has the probe that is meant below. */
typedef struct {
    bool has_probed;   /* the probe has sampled the block in its present layout */
    uint64_t *scratch; /* some plain rows, and then a digest of each sampled tile */

    /* The generations since the last probe or change of layout. In a tiled block, it is for how long too many
     * tiles have been awake. */
    int64_t age;
    int64_t gap, widest_gap; /* generations between two probes: now, and at most */
    double busy_tiles;       /* the area that was last seen to change, in tiles */

    /* Stands in for the plan's cache if the plan has none, so that a new crop need not compile the rule
     * again. */
    RuleCache rules;
} Activity;

struct Block {
    BlockPlan plan;
    Edges edges;
    const Layout *layout;
    void *cells;
    Region crop;           /* empty unless the block is cropped; see cpu/cropped/cropped.h */
    Band band;             /* see block_bands() */
    Band whole_rows;       /* for block_write(); a sparse block with tiles has none */
    int64_t differing_row; /* the row in which host_calls last found a difference from a copy */
    Activity activity;
};

struct Backend {
    const char *name;
    const Layout *layout;               /* if it has several, the one that skips settled regions */
    const WholeBlockCalls *whole_block; /* NULL for host_calls */
    int64_t slowdown;                   /* about how many times slower than a CPU's kernels it is, or 0 */
    const void *variant;                /* the Kernel of a back end that runs on the CPU */
    bool is_automatic;                  /* "auto" may choose it */

    /* These ask whether this CPU can run the back end and whether it takes the rule, start its device, and
     * test that device. A call that is NULL counts as having succeeded. */
    bool (*runs_here)(const Backend *backend);
    bool (*can_step)(const Stencil *stencil, Error *error);
    bool (*open)(Error *error);
    bool (*check)(const Backend *backend, const Stencil *stencil, Error *error);

    /* See backend_logic_peak(). It is NULL if the peak is unknown. */
    double (*logic_peak)(const Backend *backend, const Stencil *stencil);

    /* Returns the device's name. It is NULL if the cells are in host memory. */
    const char *(*device)(void);

    /* Only a back end with several layouts has the next three calls. `bytes` returns the most memory that a
     * block takes in any layout, or while it changes its layout. first_layout chooses the layout of a new
     * block. `reconsider` may move the block's cells to another layout. It is called after each pass, and
     * after block_start() with NULL for the pass. */
    int64_t (*bytes)(const BlockPlan *plan);
    const Layout *(*first_layout)(Block *block);
    void (*reconsider)(Block *block, const Pass *pass);

    /* These two are called only for a block that has a crop. `uncrop` gives the block a layout in which every
     * cell can be written. admit_ghosts is called in a pass once the ghosts have arrived, and may enlarge the
     * crop or change the layout to make room for them. */
    void (*uncrop)(Block *block);
    void (*admit_ghosts)(Block *block, Pass *pass);
};

/* Each family of back ends is a list with the fastest first. The list ends with an entry that has no name. */
extern const Backend cpu_backends[], reference_backends[], cuda_backends[], hashlife_backends[];

/* Whether this CPU can run the kernel that is the back end's variant. */
bool cpu_runs_here(const Backend *backend);

/* Whether a GPU can run the rule, and the node has one that no earlier rank of the job takes. */
bool cuda_is_left_for(const Stencil *stencil);

/* Starts a layout whose cells were written. Unless the block is lone, it also fills the block's edges. */
void layout_start(const Layout *layout, void *cells, const BlockPlan *plan);
