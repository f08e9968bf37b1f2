/* The HashLife back end. Its block is the whole plane, kept as a quadtree, and it leaps in place of passes.
 * This file chooses the length of each step, and joins the quadtree to the calls of backend.h. */
#include "backend/cpu/kernels/builds.h"
#include "base/bits.h"
#include "base/clock.h"
#include "model/spelling.h"
#include "quadtree.h"
#include "step.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    Quadtree *tree;
    Stepper stepper;
    RuleProgram *program;
    const BlockPlan *plan;
    Edges *edges;

    int64_t age; /* the generations stepped since the cells were last written */

    /* The longest step that is expected to take little enough time and memory. */
    int64_t longest_step;
    double step_seconds;  /* spent on the step that is under way */
    double total_seconds; /* spent on all steps */

    /* After each step the root is compared with the forest's landmark, which is an earlier root. The landmark
     * moves up to the present after 1, 2, 4, ... steps, which finds any cycle (Brent's method). */
    int64_t steps, landmark_age;
    int64_t cycle; /* a multiple of the universe's period, or 0 if none is known */
} HashLife;

/* A step that is under way is lost if the job stops, and it shows no progress. But longer steps can be far
 * cheaper for each generation. So a step may take the share STEP_SHARE of the time so far, within these
 * limits. */
static const double STEP_SHARE = 0.125, LEAST_STEP_SECONDS = 0.5, MOST_STEP_SECONDS = 60;

/* The longest step starts at so many generations and then doubles, so that a job makes progress from its
 * start. */
enum { FIRST_STEP = 1024 };

/* Returns the generations of the next step. A step of 2^k generations starts only at an age that 2^k divides.
 * Wherever the caller pauses, each level then sees a periodic pattern in the same phases, whose results are
 * already known. */
static int64_t choose_step(const HashLife *life, const Leap *leap)
{
    int64_t most = min64(leap->generations, life->longest_step);
    if (!life->cycle)
        most = min64(most, leap->safe_generations);
    if (most < LEAF_STEP || life->age % LEAF_STEP)
        return min64(most, LEAF_STEP - life->age % LEAF_STEP);
    int64_t step = LEAF_STEP;
    while (2 * step <= most && life->age % (2 * step) == 0)
        step *= 2;
    return step;
}

static void end_step(HashLife *life)
{
    step_abandon(&life->stepper);
    life->step_seconds = 0;
}

/* Lengthens the steps after a quick one. A step that runs out of memory or takes too long is given up, and
 * the steps get shorter. The results that it has found serve the shorter steps too. */
static void adjust_longest_step(HashLife *life, int64_t step, WorkEnd end)
{
    double allowed = fmin(fmax(STEP_SHARE * life->total_seconds, LEAST_STEP_SECONDS), MOST_STEP_SECONDS);
    bool gives_up = end == WORK_OUT_OF_MEMORY || (end == WORK_OUT_OF_TIME && life->step_seconds > allowed);
    if (gives_up && step > 1)
        life->longest_step = max64(step / 16, 1);
    if (end == WORK_DONE && 2 * step > life->longest_step && life->step_seconds < allowed / 2)
        life->longest_step = min64(2 * life->longest_step, LONGEST_STEP);
    if (end == WORK_DONE || (gives_up && step > 1))
        end_step(life);
}

static void look_for_cycle(HashLife *life)
{
    Forest *forest = &life->tree->forest;
    if (forest->root.id == forest->landmark && !life->cycle)
        life->cycle = life->age - life->landmark_age;
    life->steps++;
    if ((life->steps & (life->steps - 1)) == 0) {
        forest->landmark = forest->root.id;
        life->landmark_age = life->age;
    }
}

static void hashlife_leap(void *cells, Leap *leap)
{
    HashLife *life = cells;
    Forest *forest = &life->tree->forest;
    if (life->cycle && leap->generations >= life->cycle && !leap->is_counted) {
        leap->generations -= leap->generations % life->cycle;
        return;
    }
    int64_t step = choose_step(life, leap);
    Square before, after;
    double began = clock_seconds();
    life->stepper.deadline = leap->deadline;
    WorkEnd end = step_root(&life->stepper, step, &before, &after);
    double seconds = clock_seconds() - began;
    life->step_seconds += seconds;
    life->total_seconds += seconds;
    adjust_longest_step(life, step, end);
    leap->generations = end == WORK_DONE ? step : 0;
    leap->is_out_of_memory = end == WORK_OUT_OF_MEMORY && step == 1;
    if (end != WORK_DONE)
        return;
    forest->root = forest_trimmed(forest, after);
    life->age += step;
    look_for_cycle(life);
    if (leap->is_counted)
        leap->counts =
            (Counts){.population = quadtree_population(life->tree),
                     .changes = quadtree_differences(life->tree, before.id, after.id, after.level)};
}

static void hashlife_start(void *cells)
{
    HashLife *life = cells;
    quadtree_finish_writing(life->tree);
    end_step(life);
    life->tree->forest.landmark = NO_RESULT;
    life->age = life->steps = life->cycle = 0;
}

static void hashlife_free(void *cells)
{
    HashLife *life = cells;
    quadtree_free(life->tree);
    program_free(life->program);
    free(life);
}

static void *hashlife_create(const BlockPlan *plan, Edges *edges, Error *error)
{
    HashLife *life = memory_allocate(1, sizeof *life, error);
    if (!life)
        return NULL;
    *life = (HashLife){.plan = plan, .edges = edges, .longest_step = FIRST_STEP};
    life->tree = quadtree_create(plan->most_bytes, error);
    if (life->tree && needs_program(plan->stencil))
        life->program = program_for(plan, error);
    if (!life->tree || (needs_program(plan->stencil) && !life->program)) {
        hashlife_free(life);
        return NULL;
    }
    life->stepper = (Stepper){.forest = &life->tree->forest,
                              .step_leaves = cpu_kernel(plan)->step_leaves,
                              .program = life->program};
    return life;
}

static Quadtree *hashlife_quadtree(void *cells)
{
    return ((HashLife *)cells)->tree;
}

static const Quadtree *tree_of(const void *cells)
{
    return ((const HashLife *)cells)->tree;
}

static void hashlife_write(void *cells, Region region, const uint64_t *plain, int64_t pitch)
{
    HashLife *life = cells;
    Error error;
    if (!life->edges->is_lost && !quadtree_write(life->tree, region, plain, pitch, &error))
        edges_note_loss(life->edges, life->plan, &error);
}

static void hashlife_edit(void *cells, CellWord word, CellEdit edit)
{
    Region region = {word.row, word.column, 1, 64 - __builtin_clzll(word.bits)};
    uint64_t bits;
    quadtree_read(tree_of(cells), region, &bits, 1);
    bits = edit == CELLS_FLIP ? bits ^ word.bits : bits | word.bits;
    hashlife_write(cells, region, &bits, 1);
}

static void hashlife_read(const void *cells, Region region, uint64_t *plain, int64_t pitch)
{
    quadtree_read(tree_of(cells), region, plain, pitch);
}

static bool hashlife_lists_occupied(const void *cells)
{
    (void)cells;
    return true;
}

static bool hashlife_next_occupied(const void *cells, int64_t *cursor, Region *region)
{
    return quadtree_next_occupied(tree_of(cells), cursor, region);
}

static void hashlife_count_part(const void *cells, const MapPart *map_part, Region part)
{
    quadtree_count_map(tree_of(cells), part, map_part);
}

static int64_t hashlife_bytes(const BlockPlan *plan)
{
    (void)plan;
    return sizeof(HashLife) + sizeof(Quadtree);
}

/* A tile of a soup takes two leaves and their share of the nodes. A step needs some three generations of
 * those, and the forest has only half of the memory. */
static int64_t hashlife_bytes_per_tile(const BlockPlan *plan)
{
    (void)plan;
    return (2 * sizeof(Leaf) + 3 * sizeof(QuadNode)) * 3 * 2;
}

static const Layout hashlife_layout = {.bytes = hashlife_bytes,
                                       .bytes_per_tile = hashlife_bytes_per_tile,
                                       .create = hashlife_create,
                                       .free = hashlife_free,
                                       .write_part = hashlife_write,
                                       .edit = hashlife_edit,
                                       .start = hashlife_start,
                                       .read = hashlife_read,
                                       .lists_occupied = hashlife_lists_occupied,
                                       .next_occupied = hashlife_next_occupied,
                                       .count_part = hashlife_count_part,
                                       .leap = hashlife_leap,
                                       .quadtree = hashlife_quadtree};

static bool refuse_rule(const Stencil *stencil, Error *error)
{
    Neighbourhood neighbours = {.kind = NEIGHBOURS_OFFSETS, .count = stencil->offset_count};
    memcpy(neighbours.offsets, stencil->offsets, sizeof neighbours.offsets);
    bool is_listed = stencil->kind == STENCIL_OFFSETS;
    return refuse(
        error,
        "run.kernel = hashlife takes only rules of 3 x 3 cells with two states, which %s%s%s is not; "
        "use run.kernel = auto",
        excerpt(rule_spelling(&stencil->rule).text).text, is_listed ? " with the neighbours " : "",
        is_listed ? excerpt(neighbourhood_spelling(&neighbours).text).text : "");
}

/* The message need not mention B0 or chance, because the settings refuse those on the plane before a back end
 * is asked. */
static bool hashlife_can_step(const Stencil *stencil, Error *error)
{
    bool is_near = stencil->kind != STENCIL_LARGER && stencil->reach.rows == 1 && stencil->reach.columns == 1;
    if (is_near && stencil->bitplanes == 1 && !stencil->births_alone && !chance_matters(&stencil->chance))
        return true;
    return refuse_rule(stencil, error);
}

#define HASHLIFE_BACKEND(kernel)                                                                          \
    {                                                                                                     \
        .name = "hashlife", .layout = &hashlife_layout, .variant = &(kernel), .runs_here = cpu_runs_here, \
        .can_step = hashlife_can_step                                                                     \
    }

const Backend hashlife_backends[] = {
#if defined(__x86_64__)
    HASHLIFE_BACKEND(kernel_avx512),
    HASHLIFE_BACKEND(kernel_avx2),
#elif defined(__aarch64__)
    HASHLIFE_BACKEND(kernel_neon),
#endif
    HASHLIFE_BACKEND(kernel_portable),
    {0},
};
