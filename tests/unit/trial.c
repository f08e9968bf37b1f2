#include "trial.h"

#include "backend/backend.h"
#include "base/bits.h"
#include "model/bitplanes.h"
#include "model/spelling.h"
#include "rule/rule_parse.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* The reference and the emulated GPU are slow, so their trials end after about this many cell updates. */
static int64_t most_updates(const Backend *backend)
{
    return backend->is_automatic || GPU_IS_REAL ? INT64_MAX
           : backend->device                    ? 1000
           : backend_leaps(backend)             ? 100000
                                                : 30000;
}

/* The signatures of so many generations are compared with each other. */
enum { REMEMBERED = 32 };

typedef struct {
    uint64_t digest, signature;
} Signed;

typedef struct {
    Trial *trial;
    Stencil stencil;
    Decomposition cut;
    int64_t count;
    Block *blocks[MOST_TRIAL_BLOCKS];
    uint64_t *in_flight[MOST_TRIAL_BLOCKS][PIECE_COUNT];
    int64_t area, pitch;
    uint64_t *plain, *expected; /* one row each */
    uint8_t *past[2];           /* the last even and odd generation */
    Signed series[REMEMBERED];
    int64_t series_length;
} Cluster;

static void *zeroed(int64_t count, size_t size)
{
    void *memory = calloc((size_t)count + 8, size);
    if (!memory)
        abort();
    return memory;
}

uint64_t trial_first_seed(void)
{
    const char *seed = getenv("LIFE_SEED");
    return mix64(seed ? strtoull(seed, NULL, 10) : 1);
}

int64_t trial_draw(Trial *trial, int64_t low, int64_t high)
{
    trial->random = mix64(trial->random);
    return low + (int64_t)(trial->random % (uint64_t)(high - low + 1));
}

void trial_set_rule(Trial *trial, const char *rule, const char *neighbours)
{
    Error error;
    assert_true(universe_from_spellings(&trial->universe, boundary_name(trial->universe.boundary), rule,
                                        neighbours, &error));
}

Trial trial_create(uint64_t seed, const Backend *backend, int64_t rows, int64_t columns)
{
    static const int64_t depths[] = {1, 1, 1, 2, 3, 8, 13, 32, 64};
    Trial trial = {.random = seed,
                   .universe = {.rows = rows, .columns = columns},
                   .longest_pass = MAX_PASS_GENERATIONS,
                   .has_rim = mix64(~seed) % 2,
                   .is_sparse = mix64(seed + 1) % 3 == 0,
                   .most_updates = most_updates(backend),
                   .backend = backend};
    trial.cells = zeroed(rows * columns, 1);
    trial.universe.boundary = trial_draw(&trial, 0, 2) ? BOUNDARY_TORUS : BOUNDARY_DEAD;
    trial.grid.rows = trial_draw(&trial, 1, 3);
    trial.grid.columns = trial_draw(&trial, 1, 3);
    trial.depth = depths[trial_draw(&trial, 0, COUNT_OF(depths) - 1)];
    if (trial_draw(&trial, 0, 5) == 0)
        trial.grid = (Extent){1, 1};
    trial.may_skip = trial_draw(&trial, 0, 2) > 0;
    trial.starts_mostly_empty = trial_draw(&trial, 0, 1);
    trial.edit_percent = trial_draw(&trial, 0, 2) ? 0 : 15;
    trial_set_rule(&trial, "B3/S23", "moore");
    return trial;
}

static uint8_t *cell_at(const Trial *trial, int64_t row, int64_t column)
{
    const Universe *universe = &trial->universe;
    return &trial->cells[wrap64(row, universe->rows) * universe->columns + wrap64(column, universe->columns)];
}

void trial_sow(Trial *trial, Region region, int percent)
{
    for (int64_t row = region.row; row < region.row + region.rows; row++)
        for (int64_t column = region.column; column < region.column + region.columns; column++)
            *cell_at(trial, row, column) = trial_draw(trial, 0, 99) < percent;
}

void trial_plant(Trial *trial, const char *picture, int64_t row, int64_t column, int orientation)
{
    for (int64_t down = 0, across = 0; *picture; picture++) {
        int64_t a = orientation & 1 ? -down : down, b = orientation & 2 ? -across : across;
        if (*picture == 'o')
            *cell_at(trial, row + (orientation & 4 ? b : a), column + (orientation & 4 ? a : b)) = 1;
        down += *picture == '/';
        across = *picture == '/' ? 0 : across + 1;
    }
}

static bool expected_bit(const Trial *trial, int64_t row, int64_t column, int64_t bitplane)
{
    return state_to_bits(*cell_at(trial, row, column)) >> bitplane & 1;
}

/* Fills `expected` with a row of a block, as plain rows. */
static void pack_row(const Cluster *cluster, Region region, int64_t row)
{
    const uint8_t *cells = cell_at(cluster->trial, region.row + row, region.column);
    memset(cluster->expected, 0, (size_t)(cluster->stencil.bitplanes * cluster->pitch) * sizeof(uint64_t));
    bitplanes_from_states(cluster->expected, cluster->pitch, cluster->stencil.bitplanes, cells,
                          region.columns);
}

/* Half of the blocks get their cells as rows, and half as single words. */
static void create_block(Cluster *cluster, int64_t rank, BlockPlan plan)
{
    Error error;
    Region region = decomposition_block(&cluster->cut, rank);
    block_plan_place(&plan, &cluster->cut, cluster->trial->universe.boundary, rank);
    if (cluster->trial->odd_backend && rank % 2)
        plan.backend = cluster->trial->odd_backend;
    Block *block = cluster->blocks[rank] = block_create(&plan, &error);
    assert_non_null(block);
    bool as_rows = trial_draw(cluster->trial, 0, 1) || cluster->stencil.bitplanes > 1;
    for (int64_t row = 0; row < region.rows; row++) {
        pack_row(cluster, region, row);
        if (as_rows)
            block_write_rows(block, row, 1, cluster->expected, cluster->pitch);
        for (int64_t column = 0; !as_rows && column < region.columns; column += 61) {
            uint64_t bits = bits_get(cluster->expected, column, min64(61, region.columns - column));
            block_edit(block, (CellWord){row, column, bits}, row % 2 ? CELLS_ADD : CELLS_FLIP);
        }
    }
    block_start(block);
    for (Piece piece = 0; piece < PIECE_COUNT; piece++)
        cluster->in_flight[rank][piece] = zeroed(block_ghost(block, piece).count, sizeof(uint64_t));
}

/* Edges leave as early, and ghosts arrive as late, as a pass allows. Meanwhile the ghosts hold rubbish. */
static void move_pieces(const Cluster *cluster, Piece first, Piece end, bool arrive)
{
    for (int64_t rank = 0; rank < cluster->count; rank++)
        for (Piece piece = first; piece < end; piece++) {
            int64_t from = neighbour_for(&cluster->cut, cluster->trial->universe.boundary, rank, piece);
            if (from == NO_RANK)
                continue;
            Span ghost = block_ghost(cluster->blocks[rank], piece);
            Span edge = block_edge(cluster->blocks[from], piece_opposite(piece));
            size_t bytes = (size_t)ghost.count * sizeof(uint64_t);
            assert_int_equal(edge.count, ghost.count);
            if (arrive) {
                memcpy(ghost.words, cluster->in_flight[rank][piece], bytes);
            } else {
                memcpy(cluster->in_flight[rank][piece], edge.words, bytes);
                memset(ghost.words, 0xA7, bytes);
            }
        }
}

/* Before any block goes on, and makes new edges. */
static void move_rest_of_pieces(const Cluster *cluster)
{
    for (int64_t rank = 0; rank < cluster->count; rank++)
        for (Piece piece = EARLY_PIECES; piece < PIECE_COUNT; piece++) {
            int64_t from = neighbour_for(&cluster->cut, cluster->trial->universe.boundary, rank, piece);
            const EdgeWord *words = NULL;
            int64_t count = from == NO_RANK
                                ? 0
                                : block_rest_of_edge(cluster->blocks[from], piece_opposite(piece), &words);
            assert_int_equal(count, block_rest_of_ghost(cluster->blocks[rank], piece));
            block_add_to_ghost(cluster->blocks[rank], piece, words, count);
        }
}

static bool is_tiled(const Block *block)
{
    return block_is_skipping(block) && !block_is_cropped(block);
}

/* A leap counts only a single generation, so a pass becomes leaps from one counted generation to the next. */
static void leap_through(Block *block, Pass *pass)
{
    pass_clear_results(pass);
    for (int64_t done = 0; done < pass->generations;) {
        uint64_t counted = pass->counted >> done;
        int64_t uncounted = min64(counted ? __builtin_ctzll(counted) : 64, pass->generations - done);
        Leap leap = {max64(uncounted, 1), MAX_PASS_GENERATIONS, INFINITY, .is_counted = !uncounted};
        block_leap(block, &leap);
        assert_true(leap.generations > 0);
        done += leap.generations;
        pass->counts[done - 1] = leap.counts;
    }
}

static void run_pass(const Cluster *cluster, Pass *passes)
{
    if (backend_leaps(cluster->trial->backend)) {
        leap_through(cluster->blocks[0], passes);
        return;
    }
    bool was_tiled[MOST_TRIAL_BLOCKS] = {0};
    Region crops[MOST_TRIAL_BLOCKS] = {0};
    for (int64_t rank = 0; rank < cluster->count; rank++) {
        was_tiled[rank] = is_tiled(cluster->blocks[rank]);
        crops[rank] = cluster->blocks[rank]->crop;
    }
    for (int64_t left = passes[0].generations; (left -= block_depth(cluster->blocks[0])) > 0;) {
        move_pieces(cluster, 0, PIECE_COUNT, true);
        for (int64_t rank = 0; rank < cluster->count; rank++)
            block_step_rim(cluster->blocks[rank]);
        move_pieces(cluster, 0, PIECE_COUNT, false);
        cluster->trial->rim_steps++;
    }
    move_pieces(cluster, 0, EARLY_PIECES, true);
    for (int64_t rank = 0; rank < cluster->count; rank++)
        block_pass_begin(cluster->blocks[rank], &passes[rank]);
    move_pieces(cluster, EARLY_PIECES, PIECE_COUNT, true);
    move_rest_of_pieces(cluster);
    for (int64_t rank = 0; rank < cluster->count; rank++)
        block_pass_continue(cluster->blocks[rank], &passes[rank]);
    move_pieces(cluster, 0, EARLY_PIECES, false);
    for (int64_t rank = 0; rank < cluster->count; rank++) {
        block_pass_finish(cluster->blocks[rank], &passes[rank]);
        cluster->trial->skipping_passes += was_tiled[rank];
        cluster->trial->layout_changes += was_tiled[rank] != is_tiled(cluster->blocks[rank]);
        bool was_cropped = !region_is_empty(crops[rank]);
        cluster->trial->cropped_passes += was_cropped;
        cluster->trial->crop_changes +=
            was_cropped && !region_holds(crops[rank], cluster->blocks[rank]->crop);
    }
    move_pieces(cluster, EARLY_PIECES, PIECE_COUNT, false);
}

/* A hash of where the universe differs from two generations before. */
static uint64_t difference_digest(const Cluster *cluster, const uint8_t *earlier)
{
    uint64_t digest = 0;
    for (int64_t i = 0; i < cluster->area; i += 8) {
        uint64_t now, then;
        memcpy(&now, cluster->trial->cells + i, sizeof now);
        memcpy(&then, earlier + i, sizeof then);
        if (now != then)
            digest = mix64(mix64(digest + (uint64_t)i) + (now ^ then));
    }
    return digest;
}

/* Within an unbroken series, equal differences must have equal signatures, or a cycle would be missed. */
static void check_signature(Cluster *cluster, const Pass *passes, int64_t index, const uint8_t *earlier)
{
    Signed seen = {0};
    for (int64_t rank = 0; rank < cluster->count; rank++) {
        if (index < passes[rank].signed_from) {
            cluster->series_length = 0;
            return;
        }
        seen.signature = mix64(seen.signature + passes[rank].signatures[index]);
    }
    seen.digest = difference_digest(cluster, earlier);
    for (int64_t i = 0; i < min64(cluster->series_length, REMEMBERED); i++)
        if (cluster->series[i].digest == seen.digest) {
            assert_int_equal(cluster->series[i].signature, seen.signature);
            cluster->trial->repeated_signatures++;
        } else if (cluster->series[i].signature != seen.signature) {
            cluster->trial->distinct_signatures++;
        }
    cluster->series[cluster->series_length++ % REMEMBERED] = seen;
}

static void check_counts(Cluster *cluster, const Pass *passes)
{
    for (int64_t i = 0; i < passes->generations; i++) {
        int64_t parity = (passes->generation + i) % 2;
        memcpy(cluster->past[parity], cluster->trial->cells, (size_t)cluster->area);
        NaiveCounts expected =
            naive_step_from(&cluster->trial->universe, passes->generation + i, cluster->trial->cells);
        check_signature(cluster, passes, i, cluster->past[!parity]);
        for (int64_t rank = 0; rank < cluster->count; rank++) {
            expected.population -= passes[rank].counts[i].population;
            expected.births -= passes[rank].counts[i].changes;
            expected.dying -= passes[rank].counts[i].dying;
        }
        if (passes->counted >> i & 1) {
            assert_int_equal(expected.population, 0);
            assert_int_equal(expected.births + expected.deaths, 0);
            assert_int_equal(expected.dying, 0);
        }
    }
}

static void check_row(const Cluster *cluster, int64_t rank, int64_t row)
{
    Region region = decomposition_block(&cluster->cut, rank);
    pack_row(cluster, region, row);
    block_read(cluster->blocks[rank], (Region){row, 0, 1, region.columns}, cluster->plain, cluster->pitch);
    for (int64_t bitplane = 0; bitplane < cluster->stencil.bitplanes; bitplane++)
        assert_memory_equal(cluster->plain + bitplane * cluster->pitch,
                            cluster->expected + bitplane * cluster->pitch,
                            (size_t)words_for(region.columns) * sizeof(uint64_t));
}

/* A rectangle anywhere in a block, which need not begin or end with a word. */
static void check_rectangle(const Cluster *cluster, int64_t rank)
{
    Trial *trial = cluster->trial;
    Region block = decomposition_block(&cluster->cut, rank);
    Region part = {trial_draw(trial, 0, block.rows - 1), trial_draw(trial, 0, block.columns - 1), 9,
                   block.columns};
    part = region_intersection(part,
                               (Region){0, 0, block.rows, trial_draw(trial, part.column + 1, block.columns)});
    int64_t bitplanes = cluster->stencil.bitplanes, pitch = words_for(part.columns);
    uint64_t *plain = zeroed(part.rows * bitplanes * pitch, sizeof *plain);
    block_read(cluster->blocks[rank], part, plain, pitch);
    for (int64_t line = 0; line < part.rows * bitplanes; line++)
        for (int64_t column = 0; column < part.columns; column++)
            assert_true(bits_get(plain + line * pitch, column, 1) ==
                        expected_bit(trial, block.row + part.row + line / bitplanes,
                                     block.column + part.column + column, line % bitplanes));
    free(plain);
}

/* The map is counted in two windows, as the recorder counts it in strips. The lower one is counted in a
 * western and an eastern part, as on the plane, where the map covers only a part of a block. */
static void check_cells_and_map(const Cluster *cluster)
{
    Trial *trial = cluster->trial;
    MapShape map = map_shape(trial->universe.rows, trial->universe.columns, trial_draw(trial, 1, 40));
    int64_t *counts = zeroed(map.rows * map.columns, sizeof *counts), upper = trial_draw(trial, 0, map.rows);
    for (int64_t rank = 0; rank < cluster->count; rank++) {
        Region region = decomposition_block(&cluster->cut, rank);
        MapPart map_part = {counts, map.columns, map.tile, {region.row, region.column}, upper};
        block_count_map(cluster->blocks[rank], &map_part);
        map_part.counts += upper * map.columns;
        map_part.origin.row -= upper * map.tile;
        map_part.rows = map.rows - upper;
        int64_t west = trial_draw(trial, 0, region.columns);
        block_count_map_in(cluster->blocks[rank], (Region){0, 0, region.rows, west}, &map_part);
        block_count_map_in(cluster->blocks[rank], (Region){0, west, region.rows, region.columns}, &map_part);
        check_rectangle(cluster, rank);
        for (int64_t row = 0; row < region.rows; row++) {
            check_row(cluster, rank, row);
            const uint8_t *cells = cell_at(trial, region.row + row, region.column);
            int64_t *map_row = counts + (region.row + row) / map.tile * map.columns;
            for (int64_t column = 0; column < region.columns; column++)
                if (cells[column] == 1)
                    map_row[(region.column + column) / map.tile]--;
        }
    }
    for (int64_t i = 0; i < map.rows * map.columns; i++)
        assert_int_equal(counts[i], 0);
    free(counts);
}

/* The western ghost must hold its cells row by row and plane by plane. */
static void check_western_ghost(const Cluster *cluster, int64_t width)
{
    Region region = decomposition_block(&cluster->cut, 0);
    Span upper = block_ghost(cluster->blocks[0], PIECE_UPPER_WEST);
    Span lower = block_ghost(cluster->blocks[0], PIECE_WEST);
    if (!lower.count || block_is_sparse(cluster->blocks[0]) ||
        cluster->trial->universe.boundary == BOUNDARY_DEAD)
        return;
    for (int64_t bit = 0, bitplanes = cluster->stencil.bitplanes; bit < region.rows * bitplanes * width;
         bit++) {
        int64_t word = bit / 64, line = bit / width;
        uint64_t sent = word < upper.count ? cluster->in_flight[0][PIECE_UPPER_WEST][word]
                                           : cluster->in_flight[0][PIECE_WEST][word - upper.count];
        assert_int_equal(sent >> bit % 64 & 1, expected_bit(cluster->trial, line / bitplanes,
                                                            bit % width - width, line % bitplanes));
    }
}

/* Edges and corners are where a stale copy would hide, so they are drawn often. */
static int64_t draw_place(Trial *trial, int64_t size)
{
    return clamp64(trial_draw(trial, -size / 4, size - 1 + size / 4), trial->margin,
                   size - 1 - trial->margin);
}

static void edit_block(const Cluster *cluster, int64_t rank)
{
    Trial *trial = cluster->trial;
    Region region = decomposition_block(&cluster->cut, rank);
    CellWord word = {draw_place(trial, region.rows), draw_place(trial, region.columns), 1};
    if (trial_draw(trial, 0, 1))
        word.bits = mix64(trial->random) & low_bits(region.columns - trial->margin - word.column);
    enum { FLIP, ADD, WRITE, CLEAR } how = trial_draw(trial, FLIP, CLEAR);
    uint8_t *cells = cell_at(trial, region.row + word.row, region.column);
    if (how == CLEAR)
        memset(cells, 0, (size_t)region.columns);
    for (int bit = 0; how != CLEAR && bit < 64; bit++)
        if (word.bits >> bit & 1)
            cells[word.column + bit] = how == ADD || cells[word.column + bit] != 1;
    pack_row(cluster, region, word.row);
    if (how == FLIP || how == ADD)
        block_edit(cluster->blocks[rank], word, how == ADD ? CELLS_ADD : CELLS_FLIP);
    else
        block_write_rows(cluster->blocks[rank], word.row, 1, cluster->expected, cluster->pitch);
    check_row(cluster, rank, word.row);
}

/* As in the engine, every block starts again, whether or not its cells were touched. */
static void edit_cluster(Cluster *cluster)
{
    move_pieces(cluster, 0, PIECE_COUNT, true);
    for (int64_t edits = trial_draw(cluster->trial, 0, 3); edits > 0; edits--)
        edit_block(cluster, trial_draw(cluster->trial, 0, cluster->count - 1));
    int64_t population = 0;
    for (int64_t rank = 0; rank < cluster->count; rank++) {
        block_start(cluster->blocks[rank]);
        population += block_population(cluster->blocks[rank]);
    }
    for (int64_t i = 0; i < cluster->area; i++)
        population -= cluster->trial->cells[i] == 1;
    assert_int_equal(population, 0);
    move_pieces(cluster, 0, PIECE_COUNT, false);
}

/* Returns the depth. */
static int64_t create_cluster(Cluster *cluster, Trial *trial)
{
    Extent size = {trial->universe.rows, trial->universe.columns};
    *cluster = (Cluster){.trial = trial, .area = size.rows * size.columns, .pitch = words_for(size.columns)};
    stencil_compile(&cluster->stencil, &trial->universe);
    cluster->plain = zeroed(cluster->stencil.bitplanes * cluster->pitch, sizeof(uint64_t));
    cluster->expected = zeroed(cluster->stencil.bitplanes * cluster->pitch, sizeof(uint64_t));
    for (int parity = 0; parity < 2; parity++)
        cluster->past[parity] = zeroed(cluster->area, 1);
    Extent reach = cluster->stencil.reach, finest = finest_grid(size, reach);
    cluster->cut = (Decomposition){
        .universe = size,
        .grid = {min64(trial->grid.rows, finest.rows), min64(trial->grid.columns, finest.columns)}};
    cluster->count = decomposition_blocks(&cluster->cut);
    Extent smallest = decomposition_smallest(&cluster->cut);
    const Stencil *stencil = &cluster->stencil;
    bool is_sparse =
        trial->is_sparse && trial->may_skip && !stencil->births_alone && !chance_matters(&stencil->chance);
    BlockPlan plan = {
        .depth = min64(trial->depth, min64(smallest.rows / reach.rows, smallest.columns / reach.columns)),
        .overlaps = cluster->count > 1,
        .has_rim = trial->has_rim && cluster->count > 1 && !is_sparse,
        .may_skip = trial->may_skip,
        .starts_mostly_empty = trial->starts_mostly_empty,
        .is_sparse = is_sparse,
        .stencil = &cluster->stencil,
        .backend = trial->backend};
    for (int64_t rank = 0; rank < cluster->count; rank++)
        create_block(cluster, rank, plan);
    move_pieces(cluster, 0, PIECE_COUNT, false);
    return plan.depth;
}

static void free_cluster(Cluster *cluster)
{
    for (int64_t rank = 0; rank < cluster->count; rank++) {
        block_free(cluster->blocks[rank]);
        for (Piece piece = 0; piece < PIECE_COUNT; piece++)
            free(cluster->in_flight[rank][piece]);
    }
    free(cluster->plain);
    free(cluster->expected);
    free(cluster->past[0]);
    free(cluster->past[1]);
}

/* No back end may refuse a rule of two states and 3 x 3 cells, except one with B0 on the plane. */
static bool is_refused(const Trial *trial)
{
    Stencil stencil;
    Error error;
    stencil_compile(&stencil, &trial->universe);
    if (!trial->backend->can_step || trial->backend->can_step(&stencil, &error))
        return false;
    assert_true(stencil.bitplanes > 1 || chance_matters(&stencil.chance) || stencil.reach.rows > 1 ||
                stencil.reach.columns > 1 || stencil.kind == STENCIL_LARGER ||
                (stencil.births_alone && backend_leaps(trial->backend)));
    return true;
}

/* A back end that leaps has one block and no edges. So the trial gets a margin that its cells cannot cross.
 */
static void move_to_plane(Trial *trial, int64_t generations)
{
    Universe *universe = &trial->universe;
    Trial before = *trial;
    trial->margin = generations;
    universe->rows += 2 * generations;
    universe->columns += 2 * generations;
    universe->boundary = BOUNDARY_DEAD;
    trial->grid = (Extent){1, 1};
    trial->is_sparse = trial->may_skip = true;
    trial->cells = zeroed(universe->rows * universe->columns, 1);
    for (int64_t row = 0; row < before.universe.rows; row++)
        memcpy(cell_at(trial, generations + row, generations), cell_at(&before, row, 0),
               (size_t)before.universe.columns);
    free(before.cells);
}

void trial_run(Trial *trial, int64_t generations)
{
    int64_t area = trial->universe.rows * trial->universe.columns;
    generations = min64(generations - 2, trial->most_updates / area) + 2;
    if (backend_leaps(trial->backend))
        move_to_plane(trial, generations);
    if (is_refused(trial)) {
        free(trial->cells);
        return;
    }
    Cluster cluster;
    int64_t depth = create_cluster(&cluster, trial);
    for (int64_t done = 0; done < generations;) {
        int64_t longest = trial->longest_pass;
        for (int64_t rank = 0; rank < cluster.count; rank++)
            longest = min64(longest, block_longest_pass(cluster.blocks[rank]));
        if (longest > depth || !trial->backend->is_automatic)
            longest = min64(longest, generations - done);
        Pass passes[MOST_TRIAL_BLOCKS] = {{.generation = done}};
        passes[0].generations = trial_draw(trial, 0, cluster.count == 1 ? 1 : 3)
                                    ? longest
                                    : trial_draw(trial, 1, max64(1, longest >> trial_draw(trial, 0, 3)));
        passes[0].counted = trial_draw(trial, 0, 1) ? ~UINT64_C(0) : mix64(trial->random);
        if (trial_draw(trial, 0, 7) == 0 || trial->is_uncounted)
            passes[0].counted = 0;
        for (int64_t rank = 1; rank < cluster.count; rank++)
            passes[rank] = passes[0];
        run_pass(&cluster, passes);
        check_counts(&cluster, passes);
        done += passes[0].generations;
        while (trial_draw(trial, 0, 99) < trial->edit_percent)
            edit_cluster(&cluster);
        if (done >= generations || trial_draw(trial, 0, 15) == 0) {
            check_cells_and_map(&cluster);
            check_western_ghost(&cluster, depth * cluster.stencil.reach.columns);
        }
    }
    free_cluster(&cluster);
    free(trial->cells);
}
