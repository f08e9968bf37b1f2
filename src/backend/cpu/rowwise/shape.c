/* Chooses the rowwise layout's panels, and marks their columns. */
#include "rowwise.h"

/* Returns the generations on one set of ghosts. A lone block chooses that for itself. A deep halo keeps the
 * rows in the cache for some generations, which pays while the ghosts are a small share of the block. With
 * chance it never pays, because ghosts need draws too. */
static int64_t depth_for(const BlockPlan *plan)
{
    enum { LEAST_HALO = 4, MOST_HALO = 32, ROWS_PER_GHOST = 64, COLUMNS_PER_GHOST = 16 };
    if (!block_is_lone(plan))
        return plan->depth;
    if (chance_matters(&plan->stencil->chance))
        return 1;
    Extent size = plan->size, reach = plan->stencil->reach;
    int64_t halo = min64(clamp64(size.rows / ROWS_PER_GHOST, LEAST_HALO, MOST_HALO),
                         min64(size.rows, size.columns / COLUMNS_PER_GHOST));
    return max64(1, halo / max64(reach.rows, reach.columns));
}

/* These two return the first and the last word that has stepped cells of the first panel. */
static int64_t first_stepped_word(const RowwiseShape *shape, const BlockPlan *plan)
{
    return (shape->lead - shape->halo.columns + plan->stencil->reach.columns) / 64;
}

static int64_t last_stepped_word(const RowwiseShape *shape, const BlockPlan *plan)
{
    return (shape->lead + plan->size.columns + shape->halo.columns - plan->stencil->reach.columns - 1) / 64;
}

/* Cuts the block into at most `most` panels. The last panel must have enough rows to fill its neighbour's
 * ghosts. */
static RowwiseShape in_panels(RowwiseShape shape, int64_t rows, int64_t one_panel_bits, int64_t most)
{
    shape.panel_rows = max64(divide_up(rows, most), shape.halo.rows);
    while ((rows - 1) % shape.panel_rows + 1 < shape.halo.rows)
        shape.panel_rows++;
    shape.last_rows = (rows - 1) % shape.panel_rows + 1;
    shape.panels = divide_up(rows, shape.panel_rows);
    shape.words = round_up(words_for(one_panel_bits + (shape.panels - 1) * shape.panel_pitch), LINE_WORDS);
    return shape;
}

/* Estimates the time of a generation, in words stepped. Each row also has a fixed cost of about half a cache
 * line, and each loop down the rows has one of about four rows. */
static double cost_of(const RowwiseShape *shape)
{
    return ((double)shape->words + LINE_WORDS / 2.0) * (double)(shape->panel_rows + 2 * shape->halo.rows + 4);
}

static RowwiseShape with_best_panels(RowwiseShape shape, const BlockPlan *plan, int64_t one_panel_bits)
{
    enum { WIDEST_ROW = 8192 };              /* bits; a band of wider rows would leave the nearest cache */
    static const double WORTH_CUTTING = 0.8; /* panels must save a fifth, as their ghosts are copied */
    RowwiseShape best = in_panels(shape, plan->size.rows, one_panel_bits, 1);
    double least = WORTH_CUTTING * cost_of(&best);
    for (int64_t bits = (int64_t)64 * LINE_WORDS; bits <= WIDEST_ROW; bits *= 2) {
        int64_t most = 1 + max64(0, bits - one_panel_bits) / shape.panel_pitch;
        RowwiseShape cut = in_panels(shape, plan->size.rows, one_panel_bits, most);
        if (cost_of(&cut) < least) {
            best = cut;
            least = cost_of(&cut);
        }
    }
    return best;
}

RowwiseShape rowwise_shape(const BlockPlan *plan)
{
    const Stencil *stencil = plan->stencil;
    int64_t depth = depth_for(plan);
    RowwiseShape shape = {.depth = depth,
                          .halo = {depth * stencil->reach.rows, depth * stencil->reach.columns}};
    int64_t margin = shape.halo.columns + sums_dead_margin(stencil);
    shape.lead = margin + ((plan->origin.column - margin) & 63);
    shape.panel_pitch = plan->size.columns + 2 * shape.halo.columns;
    /* A draw is made for one word of one row of the universe, so with chance no word may serve two panels. */
    if (chance_matters(&stencil->chance))
        shape.panel_pitch = 64 * max64(words_for(shape.panel_pitch), last_stepped_word(&shape, plan) + 1 -
                                                                         first_stepped_word(&shape, plan));
    shape = with_best_panels(shape, plan, shape.lead + plan->size.columns + margin);
    /* With an odd number of lines from row to row, a segment's rows fall in different sets of the cache. */
    shape.row_pitch = stencil->bitplanes * shape.words;
    shape.row_pitch |= shape.row_pitch > 4 * (int64_t)LINE_WORDS ? LINE_WORDS : 0;
    shape.first_band_row = -round_up(shape.halo.rows, BAND_ROWS);
    shape.bands = divide_up(shape.panel_rows + shape.halo.rows - shape.first_band_row, BAND_ROWS);
    return shape;
}

/* Marks the columns from `west` to `east` in the panels from `first` to `end`. */
static void mark(Rowwise *rowwise, int64_t mask, int64_t first, int64_t end, int64_t west, int64_t east)
{
    uint64_t *row = rowwise_mask(rowwise, mask);
    for (int64_t panel = first; panel < end; panel++) {
        int64_t at = rowwise->shape.lead + panel * rowwise->shape.panel_pitch;
        for (int64_t word = (at + west) / 64; word < words_for(at + east); word++)
            row[word] |= bit_range(at + west - 64 * word, at + east - 64 * word);
    }
}

static void find_places(Rowwise *rowwise)
{
    const BlockPlan *plan = rowwise->plan;
    const RowwiseShape *shape = &rowwise->shape;
    Extent universe = plan->stencil->universe;
    for (int64_t panel = 0; panel < shape->panels; panel++)
        for (int64_t word = first_stepped_word(shape, plan); word <= last_stepped_word(shape, plan); word++)
            rowwise->places[panel * shape->panel_pitch / 64 + word] = place_of(
                plan->origin.row + panel * shape->panel_rows,
                wrap64((plan->origin.column - shape->lead) / 64 + word, words_for(universe.columns)));
}

void rowwise_mark(Rowwise *rowwise)
{
    const BlockPlan *plan = rowwise->plan;
    int64_t panels = rowwise->shape.panels, halo = rowwise->shape.halo.columns, columns = plan->size.columns;
    mark(rowwise, MASK_ALL_PANELS, 0, panels, -halo, columns + halo);
    mark(rowwise, MASK_FIRST_PANEL, 0, 1, -halo, columns + halo);
    mark(rowwise, MASK_LAST_PANEL, panels - 1, panels, -halo, columns + halo);
    mark(rowwise, MASK_BUT_FIRST_PANEL, 1, panels, -halo, columns + halo);
    mark(rowwise, MASK_BUT_LAST_PANEL, 0, panels - 1, -halo, columns + halo);
    mark(rowwise, MASK_WEST_GHOSTS, 0, panels, -halo, 0);
    mark(rowwise, MASK_EAST_GHOSTS, 0, panels, columns, columns + halo);
    for (int64_t rings = 0; rings < rowwise->shape.depth; rings++) {
        int64_t beyond = rings * plan->stencil->reach.columns;
        mark(rowwise, MASK_OWN_COLUMNS + rings, 0, panels, plan->is_wall[SIDE_WEST] ? 0 : -beyond,
             columns + (plan->is_wall[SIDE_EAST] ? 0 : beyond));
    }
    if (!chance_matters(&plan->stencil->chance))
        return;
    bool has_seam = rowwise_has_seam(plan),
         is_last = plan->origin.column + columns == plan->stencil->universe.columns;
    mark(rowwise, MASK_BEFORE_SEAM, 0, panels, has_seam && plan->origin.column == 0 ? 0 : -halo,
         columns + (has_seam && is_last ? 0 : halo));
    find_places(rowwise);
}
