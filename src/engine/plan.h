/* How a run is laid out on the ranks. Nothing here changes its result. */
#pragma once

#include "backend/neighbours.h"
#include "base/log.h"
#include "config/settings.h"
#include "team.h"

/* What a rank needs besides its cells: room for bands, for statistics, and for the libraries. */
enum { WORKING_BYTES = 24 << 20 };

/* A block of up to so many cells stays in the cache from one pass to the next. */
enum { MOST_CACHED_CELLS = 1 << 25 };

/* A sparse block and its copies may take TILES_SHARE of a rank's memory. The block stops growing at
 * FULL_SHARE of that allowance, so that it never runs out between two polls. */
static const double TILES_SHARE = 0.85, FULL_SHARE = 0.8;

typedef struct {
    int64_t ranks;
    Decomposition cut;
    Boundary boundary; /* the plane is a huge box with dead edges */
    bool is_plane, has_twin;
    Region box; /* universe_box() */
    Stencil stencil;
    RuleCache *rules;         /* NULL, unless a caller that runs many simulations sets it */
    const Backend *backend;   /* this rank's; the others may have another */
    int64_t devices;          /* the number of ranks that use a GPU */
    bool lacks_device;        /* some rank has no GPU for its back end; only plan_check allows that */
    int64_t depth;            /* of the halo, in generations */
    bool skips;               /* settled cells and whole periods need not be computed */
    bool starts_mostly_empty; /* the blocks are expected to be mostly empty at first */
    bool leaps;               /* the back end is HashLife, and rank 0 has the only block */
    bool balances;            /* the cuts may move */
    bool is_sparse;           /* the blocks store only the places where they have cells */
    int64_t most_bytes;       /* the memory that a sparse block may grow to */
    double node_ranks;        /* the ranks that share this rank's memory; 0 if the block is tiny */
    double tiled_share;       /* the share of the box's area that has tiles at the start */
    bool has_scout;           /* a cycle under chance is looked for */
    int64_t max_period;       /* 0 if no repeat is looked for */
} Plan;

/* Collective. Makes the plan for a job on `ranks` ranks, which may differ from the team's size. `density` is
 * that of the first state, as far as it is known. It refuses settings that do not fit the memory, the ranks
 * or the back end. */
bool plan_make(Plan *plan, Team *team, const Settings *settings, int64_t ranks, double density,
               const Log *log, Error *error);

/* Collective. As plan_make, for a job that is only checked. It also works on a node without the job's
 * GPUs. */
bool plan_check(Plan *plan, Team *team, const Settings *settings, int64_t ranks, double density,
                const Log *log, Error *error);

/* On the plane, places the cuts so that the ranks get equal shares of `box`. The outer blocks also get all
 * that lies beyond the box. In other universes it does nothing. */
void plan_cut_through(Plan *plan, Region box);

BlockPlan plan_block(const Plan *plan, int64_t rank);
BlockPlan plan_largest_block(const Plan *plan);

/* The greatest halo depth that the plan's blocks allow. */
int64_t plan_depth_limit(const Plan *plan);

/* How many generations take about a tenth of a second if no cell is skipped. The same on all ranks. */
int64_t plan_estimated_pace(const Plan *plan);

/* The most memory that any rank needs, beyond what MPI itself takes. For a sparse universe, this is the need
 * at the start. */
int64_t plan_bytes_per_rank(const Plan *plan);

/* How many times more memory a sparse block takes with its twin and the finder's copies than alone. */
double plan_copies_factor(const Plan *plan);

/* The most that the cells of a checkpoint take. In a sparse universe it is about what they take at the start,
 * with some room for a small pattern to grow. */
int64_t plan_checkpoint_bytes(const Plan *plan);

/* Whether `bytes` of memory are enough for each rank. */
bool plan_fits_in(const Plan *plan, double bytes);

/* The depth that run.halo_depth = auto is likely to give, without measuring. */
int64_t plan_automatic_depth(const Plan *plan);

/* Collective. Sets the plan's depth for run.halo_depth = auto. For small blocks it times a few depths, which
 * takes some milliseconds. The plan must have its grid and its back end. `is_counted` says whether every
 * generation will be counted. */
bool depth_measure(Plan *plan, Team *team, bool is_counted, Error *error);
