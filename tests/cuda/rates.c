/* Times Life on one GPU: `rates [SIDE]`. A pass is timed as the engine takes it, with its ghosts, its counts
 * and the wait for its end. "Alone" is a block that is the whole torus. "By halos" is the same torus with its
 * edges going through the host, as they do between ranks. Every way must end with the population that the
 * first one does. */
#include "backend/backend.h"
#include "backend/block.h"
#include "backend/cuda/device.h"
#include "base/clock.h"
#include "rule/rule_parse.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WARMING_GENERATIONS = 64 };

typedef struct {
    int64_t depth;
    bool is_counted, is_alone;
    double least_share; /* of the logic peak, unless memory is the limit; 0 where there is no floor */
} Way;

static void note_loss(void *owner, const Error *error)
{
    (void)owner;
    (void)fprintf(stderr, "%s\n", error->message);
    exit(1);
}

static void run(Block *block, Way way, int64_t generations)
{
    for (Pass pass = {.generations = way.depth, .counted = way.is_counted ? ~UINT64_C(0) : 0};
         generations > 0; generations -= way.depth) {
        block_pass_begin(block, &pass);
        for (Piece piece = 0; piece < PIECE_COUNT; piece++)
            memcpy(block_ghost(block, piece).words, block_edge(block, piece_opposite(piece)).words,
                   (size_t)block_ghost(block, piece).count * sizeof(uint64_t));
        block_pass_continue(block, &pass);
        block_pass_finish(block, &pass);
    }
}

/* In cell updates a second. */
static double time_way(BlockPlan plan, Way way, int64_t *population)
{
    Error error;
    plan.depth = way.depth;
    plan.wraps_rows = plan.wraps_columns = way.is_alone;
    Block *block = block_fits_device(&plan, 0, &error) ? block_create(&plan, &error) : NULL;
    if (!block)
        note_loss(NULL, &error);
    block_fill_soup(block, 1, 0.375);
    block_start(block);
    run(block, way, WARMING_GENERATIONS);
    int64_t generations = round_up(divide_up(plan.size.rows, 32), 64);
    double began = clock_seconds();
    run(block, way, generations);
    double seconds = clock_seconds() - began;
    *population = block_population(block);
    block_free(block);
    return (double)(plan.size.rows * plan.size.columns) * (double)generations / seconds;
}

/* A launch reads and writes each cell's bit once, and should get 60% of the bandwidth. Memory transfers twice
 * in each clock. A device that does not report that clock has no floors. */
static double floor_for(const Gpu *gpu, Way way, double logic_peak)
{
    double bits_a_second = 2e3 * gpu->memory_kilohertz * gpu->bus_bits;
    double generations_a_launch = (double)min64(way.depth, GENERATIONS_IN_CACHE);
    return fmin(way.least_share * logic_peak, 0.6 * bits_a_second / 2 * generations_a_launch);
}

int main(int argc, char **argv)
{
    static const Way ways[] = {{1, false, true, 0}, {1, true, true, 0.12}, {16, false, true, 0.37},
                               {16, true, true, 0}, {64, false, true, 0},  {64, true, true, 0},
                               {1, true, false, 0}, {16, false, false, 0}, {64, true, false, 0}};
    static Universe universe;
    static Stencil life;
    int64_t side = argc > 1 ? clamp64(strtoll(argv[1], NULL, 10), 64, MAX_SIDE) : 65536, first = 0,
            population = 0;
    universe.rows = universe.columns = side;
    BlockPlan plan = {.size = {side, side}, .stencil = &life, .on_loss = note_loss};
    Error error;
    if (!universe_from_spellings(&universe, "torus", "B3/S23", "moore", &error))
        note_loss(NULL, &error);
    stencil_compile(&life, &universe);
    if (!(plan.backend = backend_choose("cuda", &life, &error)))
        note_loss(NULL, &error);
    double peak = backend_logic_peak(plan.backend, &life);
    const Gpu *gpu = gpu_open(&error);
    bool ok = true;
    printf("%s, %" PRId64 " x %" PRId64 ", in cell updates a second. The logic peak is %.3g.\n\n",
           backend_device(plan.backend), side, side, peak);
    printf("%-9s %5s %-9s %9s %6s %12s\n", "", "depth", "", "rate", "share", "floor");
    for (const Way *way = ways; way < ways + COUNT_OF(ways); way++) {
        double rate = time_way(plan, *way, &population), least = floor_for(gpu, *way, peak);
        first = way == ways ? population : first;
        bool is_slow = rate < least;
        printf("%-9s %5" PRId64 " %-9s %9.3g %5.0f%% %12s%s%s\n", way->is_alone ? "alone" : "by halos",
               way->depth, way->is_counted ? "counted" : "uncounted", rate, 100 * rate / peak,
               least > 0 ? short_text("%.3g", least).text : "", is_slow ? "  TOO SLOW" : "",
               population != first ? "  WRONG POPULATION" : "");
        ok &= !is_slow && population == first;
    }
    printf("\nThe population at the end is %" PRId64 ".\n", first);
    return !ok;
}
