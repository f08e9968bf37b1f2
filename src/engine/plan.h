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

/* A sparse block and its copies may take the first share of a rank's memory. It stops growing at the second
 * share of that, so that it never runs out between two polls. */
static const double TILES_SHARE = 0.85, FULL_SHARE = 0.8;

typedef struct {
    int64_t ranks;
    Decomposition cut;
    Boundary boundary; /* the plane's is dead, far away */
    bool is_plane, has_twin;
    Region box; /* universe_box() */
    Stencil stencil;
    RuleCache *rules;       /* NULL, unless a caller that runs many simulations sets it */
    const Backend *backend; /* this rank's; the others may have another */
    int64_t devices;        /* the number of ranks that use one */
    bool lacks_device;      /* on any rank, which only plan_check allows */
    int64_t depth;
    bool skips, starts_thin;
    bool leaps;         /* by HashLife, and then rank 0 has the only block */
    bool balances;      /* the cuts may move */
    bool is_sparse;     /* only the space that cells occupy can be afforded */
    int64_t most_bytes; /* that a sparse block may then grow to */
    double node_ranks;  /* that share this rank's memory, or 0 if the block is too small for that to matter */
    double tiled_share; /* of its area, that has tiles at the start */
    bool has_scout;     /* a cycle under chance is looked for */
    int64_t max_period; /* 0 if no repeat is looked for */
} Plan;

/* Collective. `ranks` may differ from the team's size, to plan another job. `density` is that of the first
 * state, as far as it is known. */
bool plan_make(Plan *plan, Team *team, const Settings *settings, int64_t ranks, double density,
               const Log *log, Error *error);

/* The same for a job that is only checked. That may be done on a node without the job's GPUs. */
bool plan_check(Plan *plan, Team *team, const Settings *settings, int64_t ranks, double density,
                const Log *log, Error *error);

/* On the plane, gives the ranks equal shares of a box, and the outer ones all that lies beyond. */
void plan_cut_through(Plan *plan, Region box);

BlockPlan plan_block(const Plan *plan, int64_t rank);
BlockPlan plan_largest_block(const Plan *plan);

/* The greatest halo depth that the plan's blocks allow. */
int64_t plan_depth_limit(const Plan *plan);

/* How many generations take about a tenth of a second if no cell is skipped. The same on all ranks. */
int64_t plan_estimated_pace(const Plan *plan);

/* The most that any rank needs, beyond what MPI itself takes. A sparse universe needs this at the start. */
int64_t plan_bytes_per_rank(const Plan *plan);

/* The memory of a sparse block with the search's copies or its twin, over that of the block alone. */
double plan_copies_factor(const Plan *plan);

/* The most that the cells of a checkpoint take. In a sparse universe it is about what they take at the start,
 * with some room for a small pattern to grow. */
int64_t plan_checkpoint_bytes(const Plan *plan);

/* Whether a rank can do with so much memory. */
bool plan_fits_in(const Plan *plan, double bytes);

/* The depth that run.halo_depth = auto is likely to give, without measuring. */
int64_t plan_automatic_depth(const Plan *plan);

/* Collective: chooses the depth for run.halo_depth = auto, for small blocks by trying a few, which takes some
 * milliseconds. The plan has its grid and its back end. `is_counted` says whether every generation will be
 * counted. */
bool depth_measure(Plan *plan, Team *team, bool is_counted, Error *error);
