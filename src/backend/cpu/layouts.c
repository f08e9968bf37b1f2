/* Keeps a block in whichever layout is faster for what is going on in it.
 *
 *                     few tiles still change
 *     dense or     ---------------------------->   tiled
 *     cropped      <----------------------------
 *                   many tiles start crowded, or
 *                      stay awake for a while
 *
 * A busy block is cropped if its cells lie in a small part of it. A sparse block is never dense as a whole:
 * it is tiled or cropped, under any rule. Any other block uses the rowwise layout if the dense layout cannot
 * step its rule. It then keeps that layout, which skips settled regions by itself.
 *
 * A tiled block knows how many of its tiles are awake. A dense block does not, so from time to time a probe
 * samples some of its rows. Changing the layout copies all cells, so a change waits until it is likely to
 * pay. */
#include "layouts.h"

#include "base/heartbeat.h"
#include "cropped/cropped.h"
#include "dense/dense.h"
#include "rowwise/rowwise.h"
#include "tiled/tiled.h"

#include <math.h>
#include <stdlib.h>

/* The shares of changing tiles below which a dense block becomes tiled, and above which a tiled block becomes
 * dense. Stepping a tile costs nearly four times as much as its cells do when dense, so the layouts break
 * even with about a quarter of the tiles awake. The probe finds the tiles that were awake at any time between
 * two samples, which in a soup is half as many again. Only the dense layout gets faster when generations are
 * not counted, so both shares are then multiplied by WHEN_UNCOUNTED. */
static const double TILED_BELOW = 0.38, DENSE_ABOVE = 0.35, WHEN_UNCOUNTED = 0.7;

/* The share of awake tiles above which the rowwise layout is faster. With several bitplanes or a long range,
 * or in a narrow block, a tile costs some twenty times as much as its cells do when rowwise. */
static const double ROWWISE_ABOVE = 0.05;

/* A crop is made when its share of busy tiles is above most_awake(), and kept while that share is above
 * CROP_KEPT_ABOVE times as much. The difference keeps a block from changing back and forth. */
static const double CROP_KEPT_ABOVE = 0.85;

/* A crop may have at most the share LARGEST_CROP of its block. Beyond that the block is better kept whole,
 * because it can then overlap its messages with its work. A crop also needs LEAST_CROPPED_TILES awake tiles,
 * because fewer take less time than making and surveying a crop does. */
static const double LARGEST_CROP = 0.7, LEAST_CROPPED_TILES = 24;

/* A sparse block's crop may take this share of the block's memory. The rest lets the block go on growing in
 * tiles, until the engine notices that the memory is nearly full. */
static const double CROP_MEMORY = 0.75;

/* The generations between two probes start at FIRST_GAP, and double up to USUAL_GAP. A block that keeps
 * returning from tiles raises that limit, up to LONGEST_GAP. A block leaves its tiles once they have been too
 * busy for BUSY_GENERATIONS generations. */
enum { FIRST_GAP = 16, USUAL_GAP = 128, LONGEST_GAP = 8192, BUSY_GENERATIONS = 64 };

bool only_rowwise_can_step(const Stencil *stencil)
{
    return stencil->bitplanes > 1 || chance_matters(&stencil->chance) || stencil->kind == STENCIL_LARGER;
}

/* Under a rule with a range, tiles add up the neighbours one by one. That pays only while the block stays
 * mostly empty. */
static bool may_use_tiles(const BlockPlan *plan)
{
    const Stencil *stencil = plan->stencil;
    return plan->is_sparse || (plan->may_skip && !only_rowwise_can_step(stencil) &&
                               (!stencil->shape.range || plan->starts_mostly_empty));
}

static bool rule_prefers_rowwise(const Stencil *stencil)
{
    return only_rowwise_can_step(stencil) || stencil->shape.range;
}

/* The dense layout spreads a block's rows over a vector's words and its columns over their bits, so a long
 * and narrow block fills little of it. */
static bool is_narrow(const BlockPlan *plan)
{
    enum { MOST_WIDTH = 20, LEAST_LENGTH = 2048 };
    Extent size = plan->size, reach = plan->stencil->reach;
    return min64(size.rows, size.columns) <= MOST_WIDTH && max64(size.rows, size.columns) >= LEAST_LENGTH &&
           reach.rows == 1 && reach.columns == 1;
}

/* Returns the layout that a whole block gets when it is not tiled. */
static const Layout *untiled_layout(const BlockPlan *plan)
{
    return rule_prefers_rowwise(plan->stencil) || is_narrow(plan) ? &rowwise_layout : &dense_layout;
}

/* Returns the words in the plain rows of one row of tiles. */
static int64_t scratch_words(const BlockPlan *plan)
{
    return plan->stencil->bitplanes * min64(plan->size.rows, TILE_ROWS) * words_for(plan->size.columns);
}

/* Returns how many rows of tiles the probe samples. */
static int64_t probed_bands(Extent size)
{
    enum { ROWS_PER_BAND = 512, MOST_BANDS = 16 };
    return clamp64(size.rows / ROWS_PER_BAND, 1, MOST_BANDS);
}

static int64_t probe_words(const BlockPlan *plan)
{
    return scratch_words(plan) + probed_bands(plan->size) * words_for(plan->size.columns);
}

/* Returns the most memory that a block takes if it may change between tiles and its other layout. During a
 * change, the other layout is in use together with the tiles, less the earlier generation, which
 * tiled_drop_past() frees. */
static int64_t bytes_to_change(BlockPlan plan)
{
    plan.is_sparse = false;
    int64_t tiled = tiled_layout.bytes(&plan);
    int64_t one_generation =
        saturating_multiply(plan.stencil->bitplanes * plan.size.rows, plan.size.columns / 8);
    int64_t both = saturating_add(untiled_layout(&plan)->bytes(&plan), max64(0, tiled - one_generation));
    return saturating_add(max64(tiled, both), probe_words(&plan) * (int64_t)sizeof(uint64_t));
}

int64_t layouts_bytes(const BlockPlan *plan)
{
    if (plan->is_sparse)
        return tiled_layout.bytes(plan);
    return may_use_tiles(plan) ? bytes_to_change(*plan) : untiled_layout(plan)->bytes(plan);
}

const Layout *layouts_first(Block *block)
{
    const BlockPlan *plan = &block->plan;
    block->activity = (Activity){.gap = FIRST_GAP, .widest_gap = USUAL_GAP};
    return plan->is_sparse || (may_use_tiles(plan) && plan->starts_mostly_empty) ? &tiled_layout
                                                                                 : untiled_layout(plan);
}

static bool is_tiled(const Block *block)
{
    return block->layout == &tiled_layout;
}

/* Allocates the probe's scratch memory the first time. Returns false if memory is short. */
static bool has_scratch(Block *block)
{
    Error ignored;
    if (!block->activity.scratch)
        block->activity.scratch = memory_allocate(probe_words(&block->plan), sizeof(uint64_t), &ignored);
    return block->activity.scratch != NULL;
}

static Region whole_of(const Block *block)
{
    return (Region){0, 0, block->plan.size.rows, block->plan.size.columns};
}

/* Frees the block's cells, and gives it these cells of another layout. They have been written, but not
 * started. */
static void replace_cells(Block *block, const Layout *layout, void *cells, Region crop)
{
    block->layout->free(block->cells);
    block->layout = layout;
    block->cells = cells;
    block->crop = crop;
    block->activity.has_probed = false;
}

/* Starts the layout that a block has just changed to. Usually the edges are not filled again, because they
 * are right already, and some may be in the middle of being sent. They are filled again for a sparse block,
 * and for a block whose columns wrap, where the dense layout has not kept the side edges up to date. Neither
 * kind of block is sending at this moment. */
static void start_new_layout(Block *block)
{
    if (block->plan.is_sparse || block->edges.shape.wraps_columns)
        layout_start(block->layout, block->cells, &block->plan);
    else
        block->layout->start(block->cells);
}

/* Moves the whole block's cells to another layout. Returns false if there is no memory for that. The block
 * then keeps its layout, which is only slower. */
static bool change_layout(Block *block, const Layout *layout)
{
    Extent size = block->plan.size;
    Error ignored;
    block->plan.starts_mostly_empty = false;
    block->activity.age = 0;
    void *cells = has_scratch(block) ? layout->create(&block->plan, &block->edges, &ignored) : NULL;
    TRY(cells);
    if (is_tiled(block))
        tiled_drop_past(block->cells);
    for (int64_t row = 0, pitch = words_for(size.columns); row < size.rows; row += TILE_ROWS) {
        Region rows = {row, 0, min64(TILE_ROWS, size.rows - row), size.columns};
        block->layout->read(block->cells, rows, block->activity.scratch, pitch);
        if (layout->write_part)
            layout->write_part(cells, rows, block->activity.scratch, pitch);
        else
            layout->write_rows(cells, row, rows.rows, block->activity.scratch, pitch);
        heartbeat();
    }
    replace_cells(block, layout, cells, (Region){0});
    start_new_layout(block);
    return true;
}

static bool crop_fits_memory(const Block *block, Region crop)
{
    const BlockPlan *plan = &block->plan;
    return !plan->is_sparse || !plan->most_bytes ||
           (double)bytes_to_change(crop_plan(plan, crop, rule_prefers_rowwise(plan->stencil))) <=
               CROP_MEMORY * (double)plan->most_bytes;
}

/* Moves the block's cells to a cropped layout with this crop, which needs a survey before its first pass.
 * Returns false, and changes nothing, if there is no memory for that. cropped/cropped.h explains surveys and
 * misfits. */
static bool change_crop(Block *block, Region crop)
{
    BlockPlan *plan = &block->plan;
    Error ignored;
    TRY(crop_fits_memory(block, crop));
    plan->rules = plan->rules ? plan->rules : &block->activity.rules;
    Cropped *cropped =
        cropped_create(plan, &block->edges, crop, rule_prefers_rowwise(plan->stencil), &ignored);
    TRY(cropped);
    if (is_tiled(block))
        tiled_drop_past(block->cells);
    cropped_take(cropped, block->layout, block->cells);
    replace_cells(block, &cropped_layout, cropped, crop);
    start_new_layout(block);
    return true;
}

void layouts_uncrop(Block *block)
{
    replace_cells(block, &tiled_layout, cropped_give_tiles(block->cells), (Region){0});
    block->activity.age = 0;
}

static bool is_worth_cropping(const Block *block, Region crop)
{
    return block->plan.is_sparse || (double)tiles_in(crop) < LARGEST_CROP * (double)tiles_in(whole_of(block));
}

/* Has the block step every cell of a crop, or of the whole block if the crop is most of that. It does so only
 * if more than the share `least_busy` of the stepped cells are busy, and returns whether it did. */
static bool step_all_of(Block *block, Region crop, double least_busy)
{
    bool is_cropped = is_worth_cropping(block, crop);
    TRY(block->activity.busy_tiles > least_busy * (double)tiles_in(is_cropped ? crop : whole_of(block)));
    return is_cropped ? change_crop(block, crop) : change_layout(block, untiled_layout(&block->plan));
}

/* Returns the threshold `when_counted`, lowered if the pass counts the population and the changes in at most
 * half of its generations. */
static double threshold_for(const Pass *pass, double when_counted)
{
    int64_t counted = __builtin_popcountll(pass->counted & low_bits(pass->generations));
    return 2 * counted > pass->generations ? when_counted : WHEN_UNCOUNTED * when_counted;
}

/* Returns the share of awake tiles above which another layout is faster than tiles. `pass` is NULL after a
 * start. */
static double most_awake(const Block *block, const Pass *pass)
{
    if (only_rowwise_can_step(block->plan.stencil) || is_narrow(&block->plan))
        return ROWWISE_ABOVE;
    return pass ? threshold_for(pass, DENSE_ABOVE) : DENSE_ABOVE;
}

/* What a probe finds, as shares of the tiles that it samples: those that have changed since the last probe,
 * and those that have live cells. At the first probe, all tiles count as changed. */
typedef struct {
    double changed, occupied;
} Probe;

/* Compares a digest of each sampled tile with that of the last probe. A tile that is the same after an even
 * number of generations would most likely sleep in the tiled layout. */
static Probe probe(Block *block)
{
    Extent size = block->plan.size;
    int64_t rows = min64(size.rows, TILE_ROWS), bands = probed_bands(size), words = words_for(size.columns);
    uint64_t *known = block->activity.scratch + scratch_words(&block->plan);
    int64_t changed = 0, occupied = 0;
    for (int64_t band = 0; band < bands; band++) {
        int64_t first_row = (size.rows - rows) * (2 * band + 1) / (2 * bands);
        block->layout->read(block->cells, (Region){first_row, 0, rows, size.columns}, block->activity.scratch,
                            words);
        for (int64_t word = 0; word < words; word++, known++) {
            uint64_t digest = 0;
            for (int64_t row = 0; row < rows; row++)
                digest = rotate_left(digest, 5) + block->activity.scratch[row * words + word];
            changed += digest != *known;
            occupied += digest != 0;
            *known = digest;
        }
    }
    double sampled = (double)(bands * words);
    Probe shares = {.changed = block->activity.has_probed ? (double)changed / sampled : 1,
                    .occupied = (double)occupied / sampled};
    block->activity.has_probed = true;
    return shares;
}

/* Whether the block has enough busy tiles for a crop, and its rule allows one. Under B0, empty space does not
 * stay empty. */
static bool may_crop(const Block *block)
{
    return block->activity.busy_tiles >= LEAST_CROPPED_TILES && !block->plan.stencil->births_alone;
}

/* Surveys a dense block, and crops it if that pays. Returns whether it did. */
static bool crop_dense(Block *block, const Pass *pass)
{
    Survey survey;
    Error ignored;
    bool ok = survey_create(&survey, block->plan.size, &ignored);
    Region bounds = ok ? survey_take(&survey, block).bounds : (Region){0};
    survey_free(&survey);
    Region crop = crop_around(&block->plan, bounds);
    return ok && is_worth_cropping(block, crop) && step_all_of(block, crop, threshold_for(pass, TILED_BELOW));
}

/* Probes a dense block when that is due, and crops it or moves it to tiles if that pays. The probe waits a
 * while for an even number of generations, after which blinkers look unchanged. */
static void reconsider_dense(Block *block, const Pass *pass)
{
    Activity *activity = &block->activity;
    activity->age += pass->generations;
    if (activity->age < activity->gap || (activity->age % 2 && activity->age < 2 * activity->gap) ||
        !has_scratch(block))
        return;
    Probe shares = probe(block);
    activity->age = 0;
    activity->gap = min64(2 * activity->gap, activity->widest_gap);
    activity->busy_tiles = fmin(shares.changed, shares.occupied) * (double)tiles_in(whole_of(block));
    if (shares.occupied < LARGEST_CROP && may_crop(block) && crop_dense(block, pass))
        return;
    if (shares.changed < (is_narrow(&block->plan) ? ROWWISE_ABOVE : threshold_for(pass, TILED_BELOW)))
        (void)change_layout(block, &tiled_layout);
}

/* Whether so many tiles are awake that another layout would be faster. If a crop is possible, this assumes
 * that the tiles lie close together. It also sets `busy_tiles`. */
static bool tiles_are_busy(Block *block, const Pass *pass)
{
    block->activity.busy_tiles = tiled_awake_tiles(block->cells);
    int64_t tiles = tiles_in(whole_of(block));
    if (may_crop(block))
        tiles = min64(tiles, tiled_made_tiles(block->cells));
    return block->activity.busy_tiles > most_awake(block, pass) * (double)tiles;
}

/* Moves a tiled block to a crop or to a layout of the whole block, if that pays. Returns whether it did. */
static bool leave_tiles(Block *block, const Pass *pass)
{
    double share = 1;
    Region crop = may_crop(block) ? crop_for_tiles(&block->plan, block->cells, &share) : whole_of(block);
    block->activity.busy_tiles *= share;
    block->activity.age = 0;
    return step_all_of(block, crop, most_awake(block, pass));
}

static void reconsider_tiled(Block *block, const Pass *pass)
{
    Activity *activity = &block->activity;
    bool is_busy = !block->plan.is_copy && tiles_are_busy(block, pass);
    if (!pass) {
        if (is_busy)
            (void)leave_tiles(block, pass);
        return;
    }
    activity->age = max64(0, activity->age + (is_busy ? pass->generations : -pass->generations));
    /* An oscillator of period 4 looks still to the probe but keeps its tiles awake. To avoid going back and
     * forth, the probe looks half as often after each return. */
    if (activity->age >= BUSY_GENERATIONS && leave_tiles(block, pass))
        activity->gap = activity->widest_gap = min64(2 * activity->widest_gap, LONGEST_GAP);
}

static void go_back_to_tiles(Block *block)
{
    layouts_uncrop(block);
    start_new_layout(block);
}

/* Whether a cropped block takes more than its share of memory. The tiles outside the crop may have grown
 * since the crop was made. */
static bool is_short_of_memory(const Block *block)
{
    return block->plan.most_bytes &&
           (double)block_tile_bytes(block) > CROP_MEMORY * (double)block->plan.most_bytes;
}

/* Surveys a cropped block, and enlarges the crop or gives it up as needed. A crop never shrinks, because a
 * survey does not see dying cells. A block whose crop has become too large goes back to tiles, and from there
 * may get a smaller crop. */
static void reconsider_cropped(Block *block, const Pass *pass)
{
    Activity *activity = &block->activity;
    Region misfits = cropped_survey(block->cells, &activity->busy_tiles);
    double least_busy = CROP_KEPT_ABOVE * most_awake(block, pass);
    bool stays =
        activity->age < activity->gap || activity->busy_tiles > least_busy * (double)tiles_in(block->crop);
    if (!region_is_empty(misfits))
        stays = step_all_of(block, cropped_larger_crop(block->cells, misfits), least_busy);
    if (!stays || (block_is_cropped(block) && is_short_of_memory(block)))
        go_back_to_tiles(block);
}

void layouts_reconsider(Block *block, const Pass *pass)
{
    if (is_tiled(block))
        reconsider_tiled(block, pass);
    else if (block_is_cropped(block))
        block->activity.age += pass ? pass->generations : 0;
    else if (pass && may_use_tiles(&block->plan))
        reconsider_dense(block, pass);
    while (block_is_cropped(block) && cropped_needs_survey(block->cells))
        reconsider_cropped(block, pass);
}

/* If ghosts come too near to the crop's walls, this enlarges the crop or goes back to tiles. The cropped
 * layout has done nothing in this pass so far, so tiles can still take the pass from its beginning. The dense
 * layout could not, because it may have a rim. */
void layouts_admit_ghosts(Block *block, Pass *pass)
{
    Activity *activity = &block->activity;
    for (Region misfits = cropped_allow_for_ghosts(block->cells); !region_is_empty(misfits);) {
        Region crop = cropped_larger_crop(block->cells, misfits);
        bool pays = activity->busy_tiles > CROP_KEPT_ABOVE * most_awake(block, pass) * (double)tiles_in(crop);
        if (!pays || !change_crop(block, crop)) {
            go_back_to_tiles(block);
            tiled_pass_begin(block->cells, pass);
            return;
        }
        misfits = cropped_survey(block->cells, &activity->busy_tiles);
        misfits = region_union(misfits, cropped_allow_for_ghosts(block->cells));
    }
}
