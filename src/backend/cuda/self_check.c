/* A GPU's code is compiled on the spot, by a driver and for a device that may never have seen it. So before
 * the code is trusted, it and the reference back end go through the same steps, and all their results must be
 * equal. The blocks and the passes are just large enough to use every kernel, and both streams at once. */
#include "self_check.h"

#include <stdlib.h>

enum { MOST_ROWS = 48, MOST_WORDS = 31, MAP_TILE = 16, MAP_SIDE = 128 };

typedef struct {
    Error *error;
    bool is_lost;
    uint64_t digest; /* of all that has come out */
    uint64_t cells[MOST_ROWS * MOST_WORDS];
    int64_t map[MAP_SIDE * MAP_SIDE];
} Transcript;

static void note_loss(void *owner, const Error *error)
{
    Transcript *transcript = owner;
    transcript->is_lost = true;
    *transcript->error = *error;
}

static void note(Transcript *transcript, const void *words, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        transcript->digest = mix64(transcript->digest) + ((const uint64_t *)words)[i];
}

/* Takes a pass with random ghosts, and notes the counts, the edges and the cells. */
static void take_pass(Transcript *transcript, Block *block, const BlockPlan *plan, Pass pass)
{
    for (Piece piece = 0; piece < PIECE_COUNT; piece++) {
        Span ghost = block_ghost(block, piece);
        bool is_walled = plan->is_wall[SIDE_NORTH] &&
                         (piece == PIECE_NORTH || piece == PIECE_NORTH_WEST || piece == PIECE_NORTH_EAST);
        for (int64_t i = 0; i < ghost.count && !is_walled; i++)
            ghost.words[i] = mix64((uint64_t)((pass.generations * PIECE_COUNT + piece) << 32 | i));
    }
    block_pass_begin(block, &pass);
    block_pass_continue(block, &pass);
    block_pass_finish(block, &pass);
    for (int64_t i = 0; pass.counted && i < pass.generations; i++)
        note(transcript, &pass.counts[i], offsetof(Counts, can_change) / sizeof(int64_t));
    for (Piece piece = 0; piece < PIECE_COUNT; piece++)
        note(transcript, block_edge(block, piece).words, block_edge(block, piece).count);
    int64_t words = words_for(plan->size.columns);
    block_read(block, (Region){0, 0, plan->size.rows, plan->size.columns}, transcript->cells, words);
    note(transcript, transcript->cells, plan->size.rows * words);
}

/* Tests a device's sum, copy and comparison. They are held against the cells that were last read, and not
 * against the reference. */
static bool reductions_are_right(Transcript *transcript, Block *block, const BlockPlan *plan)
{
    Region region = {plan->origin.row, plan->origin.column, plan->size.rows, plan->size.columns};
    CellSum found = block_sum(block), expected = {0};
    rows_to_bytes(transcript->cells, region);
    checksum_add_bitplane(&expected, (const uint8_t *)transcript->cells, region, 0);
    Block *copy = block_create_copy(block, transcript->error);
    if (!copy) {
        transcript->is_lost = true;
        return false;
    }
    block_assign(copy, block);
    bool was_equal = !block_differs(block, copy);
    block_edit(copy, (CellWord){region.rows - 1, region.columns - 1, 1}, CELLS_FLIP);
    bool differs = block_differs(block, copy);
    block_free(copy);
    return was_equal && differs && found.sum == expected.sum && found.population == expected.population;
}

/* Many rules soon leave nothing to compare, so each pass starts from a soup of its own. */
static bool run_block(Transcript *transcript, BlockPlan plan, const Pass *passes, int count)
{
    plan.on_loss = note_loss;
    plan.owner = transcript;
    Block *block = block_create(&plan, transcript->error);
    for (int i = 0; block && i < count; i++) {
        block_fill_soup(block, (uint64_t)i, 0.4);
        block_edit(block, (CellWord){1, 33, 0xF0F0F0F0F1}, i % 2 ? CELLS_ADD : CELLS_FLIP);
        block_start(block);
        block_count_map(block, &(MapPart){transcript->map, MAP_SIDE, MAP_TILE, {3, 5}, MAP_SIDE});
        take_pass(transcript, block, &plan, passes[i]);
    }
    if (block && plan.backend->device && !block_is_lone(&plan))
        transcript->digest += !reductions_are_right(transcript, block, &plan);
    block_free(block);
    note(transcript, transcript->map, COUNT_OF(transcript->map));
    return block && !transcript->is_lost;
}

static bool transcribe(const Backend *backend, const Stencil *stencil, uint64_t *digest, Error *error)
{
    static const Pass short_and_long[] = {{.generations = 1},
                                          {.generations = 2},
                                          {.generations = 15},
                                          {.generations = 1, .counted = 1},
                                          {.generations = 7, .counted = 0x7F}};
    static const Pass counted = {.generations = 5, .counted = 0x1F};
    BlockPlan torus = {.wraps_rows = true,
                       .wraps_columns = true,
                       .size = {MOST_ROWS, 150},
                       .depth = 15,
                       .stencil = stencil,
                       .backend = backend};
    BlockPlan under_wall = {.origin = {0, 1000},
                            .size = {32, 64 * MOST_WORDS - 5},
                            .depth = 5,
                            .is_wall[SIDE_NORTH] = true,
                            .stencil = stencil,
                            .backend = backend};
    Transcript *transcript = memory_allocate(1, sizeof *transcript, error);
    TRY(transcript);
    transcript->error = error;
    bool ok = run_block(transcript, torus, short_and_long, COUNT_OF(short_and_long)) &&
              run_block(transcript, under_wall, &counted, 1);
    *digest = transcript->digest;
    free(transcript);
    return ok;
}

bool self_check(const Backend *backend, const Stencil *stencil, Error *error)
{
    uint64_t found = 0, expected = 0;
    return transcribe(backend, stencil, &found, error) &&
           transcribe(reference_backends, stencil, &expected, error) &&
           (found == expected || fail(error,
                                      "%s gave wrong results in its self-check, and is not used. Run make "
                                      "gpu-check on that machine",
                                      backend->device()));
}
