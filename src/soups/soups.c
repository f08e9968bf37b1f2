/* A soup runs on the field, where only what changes costs time. All its cells are in a box of tiles, except
 * for the ships that have left:
 *
 *        +------------+---+
 *        | ::  -   o  | > |        >
 *        |   ####  :: |   |
 *        +------------+---+   >
 *
 * In the picture, > is a ship, and the narrow part is the outermost column of tiles.
 *
 * When the box grows, and its outer tiles hold only ships that fly away from it and never meet another, those
 * are lifted off the field and followed by arithmetic. If the box catches up, they come back.
 *
 * So the soup has settled once all that is in the box repeats. That is certain when all tiles sleep. For
 * other periods than 1, 2 and 4, a hash of the tiles suggests it. Either way, every cell that is alive in the
 * next generations is marked, and the marks fall into islands. The proof is that each island's cells repeat
 * when they are alone, and stay within the island. */
#include "soups.h"

#include "base/bits.h"
#include "base/heartbeat.h"
#include "base/memory.h"
#include "census/census.h"
#include "field.h"
#include "model/plane_end.h"
#include "model/soup.h"

#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_SOUP = 128,
    HASH_EVERY = 240, /* generations; a multiple of the commonest periods */
    FIRST_LIFT = 128, /* generations; before then, what makes the box grow is hardly ever a ship */
    MOST_SHIPS = 256,
    MOST_ISLANDS = 4096,
    SHIP_REACH = 3, /* cells this far apart are one island, so that a ship's sparks belong to it */
    /* A soup that lives longer is left to a job, because only a job can tell whether it has seemed to
     * grow. */
    LONGEST_RUN = EARLIEST_GROWTH,
    /* A run lasts at most one and a half times as long as its soup takes to settle, and the counts go on for
     * two more cycles. */
    COUNTED_GENERATIONS = 2 * LONGEST_RUN + 2 * AUTO_MAX_PERIOD
};

struct Soups {
    const Settings *settings;
    int64_t limit; /* the generation by which a soup's end must be proved */
    Field field;
    Shapes shapes;
    Error failure;

    /* The present soup. */
    uint64_t seed;
    int64_t corner[AXES], generation;
    int64_t cycle; /* once it has settled: a period of all its shapes */
    int64_t ship_count, ash_count;
    Placed ships[MOST_SHIPS], ash[MOST_ISLANDS];
    int64_t counts_from, counts_end; /* the range of generations in `counts` */
    LifeCounts counts[COUNTED_GENERATIONS];
};

bool soups_can_run(const Settings *settings, const Plan *plan)
{
    const Universe *universe = &settings->universe;
    return universe->boundary == BOUNDARY_OPEN &&
           settings->run.stop_when_settled == STOP_WHEN_STATE_REPEATS && !settings->start.pattern &&
           !settings->start.flip_count && max64(universe->rows, universe->columns) <= LARGEST_SOUP &&
           census_supports(&plan->stencil) && settings->run.skip_settled &&
           plan->backend->layout == cpu_backends->layout;
}

Soups *soups_create(const Settings *settings, const Plan *plan, Error *error)
{
    Soups *soups = memory_allocate(1, sizeof *soups, error);
    BlockPlan block = plan_block(plan, 0);
    if (!soups || !field_create(&soups->field, &block, error)) {
        soups_free(soups);
        return NULL;
    }
    soups->settings = settings;
    soups->limit = min64(settings->run.generations, LONGEST_RUN);
    soups->shapes.stencil = &plan->stencil;
    soups->shapes.max_period = AUTO_MAX_PERIOD;
    /* A soup of 16 x 16 begins in the middle of a tile. */
    const int64_t middle = FIELD_SIDE / 2 * FIELD_TILE + FIELD_TILE / 2;
    soups->corner[0] = middle - settings->universe.rows / 2;
    soups->corner[1] = middle - settings->universe.columns / 2;
    return soups;
}

void soups_free(Soups *soups)
{
    if (!soups)
        return;
    field_free(&soups->field);
    shapes_clear(&soups->shapes);
    free(soups);
}

/* Adds an object's population and changes to the counts, for the generations after its own up to `last`. */
static void add_counts(Soups *soups, Placed placed, int64_t last)
{
    placed = placed_at(placed, max64(placed.generation, soups->counts_from));
    const KnownShape *shape = placed.shape;
    for (int64_t generation = placed.generation + 1; generation <= last; generation++) {
        soups->counts[generation].births += shape->changes;
        shape = shape->next;
        soups->counts[generation].population += shape->population;
    }
}

/* ---- Ships ---- */

/* A side of the box. A line is a row or a column, according to the axis. The high side has the last line, and
 * the low side has the first. */
typedef struct {
    int axis;
    bool is_high;
} BoxSide;

/* Whether a ship flies away from that side of the tiles, with at least `gap` empty lines between them. */
static bool is_beyond(Placed ship, Bounds tiles, BoxSide side, int64_t gap)
{
    Bounds cells = tiles_in_cells(tiles), envelope = placed_envelope(ship);
    int axis = side.axis;
    return side.is_high ? ship.shape->shift[axis] > 0 && envelope.low[axis] > cells.high[axis] + gap
                        : ship.shape->shift[axis] < 0 && envelope.high[axis] < cells.low[axis] - gap;
}

/* Takes all islands with a cell within the bounds off the field, and adds them to the ships. It stops, and
 * returns false, at an island that is not a ship which leaves by this side and misses the other ships. New
 * shapes are only learnt if `learns`. */
static bool take_ships(Soups *soups, Bounds bounds, BoxSide side, bool learns)
{
    Field *field = &soups->field;
    int64_t at[AXES] = {bounds.low[0], bounds.low[1]};
    for (Island island; field_find(field, field->cells.now, bounds, at);) {
        TRY(soups->ship_count < MOST_SHIPS &&
            field_island(field, field->cells.now, at, SHIP_REACH,
                         learns ? ISLAND_COLUMNS : soups->shapes.longest_ship, &island));
        Placed ship = {learns ? shapes_learn(&soups->shapes, &island, &soups->failure)
                              : shapes_find(&soups->shapes, &island),
                       {island.bounds.low[0], island.bounds.low[1]},
                       soups->generation};
        TRY(ship.shape && ship.shape->shift[side.axis] * (side.is_high ? 1 : -1) > 0);
        /* A job proves the end of a soup with slower ships in another way, and may end later. */
        TRY(ship.shape->period <= TRACED_GENERATIONS);
        for (int64_t i = 0; i < soups->ship_count; i++)
            TRY(!placed_may_meet(ship, soups->ships[i]));
        field_flip(field, field->cells.now, island.bounds, island.rows);
        soups->ships[soups->ship_count++] = ship;
    }
    return true;
}

/* Takes lines of tiles off one side of the box, for as long as they hold nothing but ships that take_ships
 * accepts. That goes for their padding too, which is the FIELD_PASS cells around a tile. The box can only
 * shrink to where no lifted ship reaches into the padding of the tiles that stay. Ships that were taken
 * beyond that point are put back. */
static void lift_ships(Soups *soups, BoxSide side, bool learns)
{
    Field *field = &soups->field;
    int axis = side.axis;
    int64_t lifted = soups->ship_count;
    for (Bounds rest = field->box; bounds_length(rest, axis) > 0;) {
        Bounds line = rest, outside = field->box;
        line.low[axis] = line.high[axis] = side.is_high ? rest.high[axis] : rest.low[axis];
        if (side.is_high)
            rest.high[axis]--;
        else
            rest.low[axis]++;
        Bounds padded = tiles_in_cells(line);
        padded.low[axis] -= FIELD_PASS;
        padded.high[axis] += FIELD_PASS;
        if (!take_ships(soups, padded, side, learns))
            break;
        int64_t clear = lifted;
        while (clear < soups->ship_count && is_beyond(soups->ships[clear], rest, side, FIELD_PASS))
            clear++;
        if (clear < soups->ship_count)
            continue;
        if (side.is_high)
            outside.low[axis] = line.low[axis];
        else
            outside.high[axis] = line.low[axis];
        field_clear(field, outside);
        field->box = bounds_length(rest, axis) > 0 ? rest : NO_TILES;
        lifted = clear;
    }
    while (soups->ship_count > lifted) {
        Placed ship = soups->ships[--soups->ship_count];
        field_flip(field, field->cells.now, placed_bounds(ship), ship.shape->rows);
    }
}

/* Puts the ships that the box has caught up with back on the field. A ship may stay off while two empty lines
 * lie between, as it then shares no neighbour with the box. Returns false if a ship is beyond the field. */
static bool return_ships(Soups *soups)
{
    for (int64_t i = 0; i < soups->ship_count; i++) {
        Placed ship = placed_at(soups->ships[i], soups->generation);
        bool is_away = false;
        for (int side = 0; side < 2 * AXES; side++)
            is_away |= is_beyond(ship, soups->field.box, (BoxSide){side / 2, side % 2}, 2);
        if (is_away)
            continue;
        TRY(field_add(&soups->field, placed_bounds(ship), ship.shape->rows));
        add_counts(soups, soups->ships[i], soups->generation);
        soups->ships[i] = soups->ships[--soups->ship_count];
        i = -1; /* The box has grown again. */
    }
    return true;
}

static bool is_at_edge(Bounds box, BoxSide side)
{
    return side.is_high ? box.high[side.axis] > LAST_TILE : box.low[side.axis] < FIRST_TILE;
}

/* Steps to the generation `end`, or until all tiles sleep. Returns false if the soup outgrows the field. A
 * new kind of ship is learnt only when it gets to the field's edge, since trying every island of an active
 * soup would be slow. */
static bool advance(Soups *soups, int64_t end)
{
    Field *field = &soups->field;
    while (soups->generation < end && field->cells.awake.strips) {
        if (soups->generation == soups->counts_from) {
            field->cells.counts = field->counts;
            field_wake(field, field->box); /* A tile gets its counts by being stepped. */
        }
        Bounds old = field->box;
        int64_t uncounted = min64(end, soups->counts_from) - soups->generation;
        int64_t passes = field_step(field, max64(1, uncounted / FIELD_PASS));
        if (field->cells.counts)
            field_add_counts(field, soups->counts + soups->generation + 1);
        soups->generation += passes * FIELD_PASS;
        Bounds grown = field->box;
        if (memcmp(&old, &grown, sizeof old) == 0)
            continue;
        for (int i = 0; i < 2 * AXES; i++) {
            BoxSide side = {i / 2, i % 2};
            bool has_moved = side.is_high ? grown.high[side.axis] > old.high[side.axis]
                                          : grown.low[side.axis] < old.low[side.axis];
            /* No ship is lifted while cells are being marked, because the marks must stay inside the box. */
            if (has_moved && !field->cells.seen && soups->generation >= FIRST_LIFT)
                lift_ships(soups, side, is_at_edge(grown, side));
            TRY(!is_at_edge(field->box, side));
        }
        TRY(return_ships(soups));
    }
    return true;
}

/* ---- Ash ---- */

static bool stays_within(Placed placed, const Island *area)
{
    TRY(!shape_moves(placed.shape));
    for (int64_t phase = 1; phase < placed.shape->period; phase++) {
        placed_step(&placed);
        Bounds bounds = bounds_moved(placed_bounds(placed), area->bounds.low, -1);
        TRY(bounds.low[0] >= 0 && bounds.high[0] < bounds_length(area->bounds, 0));
        TRY(bounds.low[1] >= 0 && bounds.high[1] < bounds_length(area->bounds, 1));
        for (int64_t i = 0; i < bounds_length(bounds, 0); i++)
            TRY(!(placed.shape->rows[i] << bounds.low[1] & ~area->rows[bounds.low[0] + i]));
    }
    return true;
}

static bool add_ash(Soups *soups, const Island *area, int reach)
{
    Island island;
    TRY(soups->ash_count < MOST_ISLANDS && field_alive_in(&soups->field, area, &island));
    Placed ash = {shapes_learn(&soups->shapes, &island, &soups->failure),
                  {island.bounds.low[0], island.bounds.low[1]},
                  soups->generation};
    TRY(ash.shape && ash.shape->period && (reach > 1 || ash.shape->period <= 2) && stays_within(ash, area));
    soups->ash[soups->ash_count++] = ash;
    return true;
}

/* Marks every cell that is alive in the next `generations`, and lists the islands of the marks as ash. Marks
 * belong to one island if they are at most `reach` cells apart. Returns false unless each island repeats
 * alone. With a reach of 2, no two islands share a neighbour. With a reach of 1 they may, so the proof holds
 * only if all tiles sleep. But a reach of 1 gives far fewer kinds of islands, and it is how the census
 * divides still lifes and blinkers. */
static bool divide_ash(Soups *soups, int64_t generations, int reach)
{
    Field *field = &soups->field;
    field_wake(field, field->box);
    field->cells.seen = field->seen;
    bool ok = advance(soups, soups->generation + generations);
    field->cells.seen = NULL;
    Bounds bounds = tiles_in_cells(field->box);
    int64_t at[AXES] = {bounds.low[0], bounds.low[1]};
    soups->ash_count = 0;
    for (Island area; field_find(field, field->seen, bounds, at);) {
        ok = ok && field_island(field, field->seen, at, reach, ISLAND_COLUMNS, &area) &&
             add_ash(soups, &area, reach);
        if (!ok) /* The marks must still be erased, so they are taken one cell at a time. */
            area = (Island){{{at[0], at[1]}, {at[0], at[1]}}, {1}};
        field_flip(field, field->seen, area.bounds, area.rows);
    }
    return ok;
}

/* The objects of a settled soup are numbered with the ash first, and then the ships. */
static Placed *object_at(Soups *soups, int64_t index)
{
    return index < soups->ash_count ? &soups->ash[index] : &soups->ships[index - soups->ash_count];
}

/* Sets `cycle`, and returns whether the census can count all shapes and a job would find their common
 * period. */
static bool check_shapes(Soups *soups)
{
    soups->cycle = 1;
    for (int64_t i = 0; i < soups->ash_count + soups->ship_count; i++) {
        KnownShape *shape = object_at(soups, i)->shape;
        TRY(haul_prepare(&soups->shapes, shape, &soups->failure));
        if (shape->period > 1 && shape->period != soups->cycle)
            soups->cycle = saturating_lcm(soups->cycle, shape->period);
    }
    return soups->cycle <= min64(AUTO_MAX_PERIOD, max_period_in_place(soups->settings->run.max_period));
}

/* ---- A soup ---- */

/* A soup as plain rows, with a border of dead cells into which it may grow until the field takes it over. */
enum {
    SOUP_BORDER = FIELD_PASS,
    BORDERED_SIDE = LARGEST_SOUP + 2 * SOUP_BORDER,
    BORDERED_WORDS = (BORDERED_SIDE + 63) / 64
};

typedef struct {
    Extent size;
    uint64_t rows[BORDERED_SIDE][BORDERED_WORDS];
} BorderedSoup;

static void step_bordered(const Stencil *stencil, BorderedSoup *soup)
{
    uint64_t lines[3][BORDERED_WORDS] = {0};
    for (int64_t row = 1; row < soup->size.rows - 1; row++) {
        memcpy(lines[0], lines[1], sizeof lines[0]);
        memcpy(lines[1], soup->rows[row], 2 * sizeof lines[0]);
        for (int64_t west = 0; west < soup->size.columns - 2; west++)
            bits_put(soup->rows[row], west + 1, 1,
                     stencil_next(stencil, bits_get(lines[0], west, 3), bits_get(lines[1], west, 3),
                                  bits_get(lines[2], west, 3)));
    }
}

/* Puts the soup on the field as it is in a generation below FIELD_PASS. The field takes only whole passes, so
 * this is how it gets to the generations between them. Returns the population that it has put there. */
static int64_t lay_soup(Soups *soups, int64_t generation)
{
    const Settings *settings = soups->settings;
    Field *field = &soups->field;
    field_clear(field, field->box);
    field->box = NO_TILES;
    field->cells.counts = NULL;
    soups->generation = generation;
    soups->ship_count = 0;
    Extent size = {settings->universe.rows, settings->universe.columns};
    int64_t border = generation ? generation + 1 : 0, pitch = words_for(size.columns), population = 0;
    uint64_t rows[LARGEST_SOUP * BORDERED_WORDS];
    soup_region(&(Soup){soups->seed, settings->start.density, settings->start.symmetry, size},
                (Region){0, 0, size.rows, size.columns}, rows, pitch);
    BorderedSoup soup;
    soup.size = (Extent){size.rows + 2 * border, size.columns + 2 * border};
    memset(soup.rows, 0, (size_t)soup.size.rows * sizeof *soup.rows);
    for (int64_t row = 0; row < size.rows; row++)
        for (int64_t left = 0; left < size.columns; left += 64)
            bits_put(soup.rows[border + row], border + left, min64(64, size.columns - left),
                     rows[row * pitch + left / 64]);
    for (int64_t i = 0; i < generation; i++)
        step_bordered(soups->shapes.stencil, &soup);
    for (int64_t left = 0; left < soup.size.columns; left += 64) {
        for (int64_t row = 0; row < soup.size.rows; row++) {
            rows[row] = soup.rows[row][left / 64];
            population += __builtin_popcountll(rows[row]);
        }
        Bounds bounds = {{-border, left - border},
                         {soup.size.rows - 1 - border, min64(left + 64, soup.size.columns) - 1 - border}};
        field_add(field, bounds_moved(bounds, soups->corner, 1), rows);
    }
    return population;
}

static void start(Soups *soups, uint64_t seed, int64_t counts_from)
{
    heartbeat();
    memset(soups->counts + soups->counts_from, 0,
           (size_t)(soups->counts_end - soups->counts_from) * sizeof(LifeCounts));
    soups->counts_from = counts_from;
    soups->seed = seed;
    int64_t population = lay_soup(soups, 0);
    if (!counts_from)
        soups->counts[0].population = population;
}

/* Runs the soup until all tiles sleep or their hash repeats, and then divides it into ash. Returns false if
 * that fails or the limit comes first. */
static bool find_ash(Soups *soups)
{
    uint64_t hashes[LONGEST_RUN / HASH_EVERY];
    for (int64_t count = 0; count < COUNT_OF(hashes); count++) {
        TRY(soups->generation < soups->limit && advance(soups, (count + 1) * HASH_EVERY));
        if (!soups->field.cells.awake.strips)
            return divide_ash(soups, FIELD_PASS, 1) || divide_ash(soups, FIELD_PASS, 2);
        hashes[count] = field_hash(&soups->field);
        for (int64_t i = count - 1; i >= 0; i--)
            if (hashes[i] == hashes[count])
                return divide_ash(soups, TRACED_GENERATIONS, 2) ||
                       divide_ash(soups, min64((count - i) * HASH_EVERY, AUTO_MAX_PERIOD), 2);
    }
    return false;
}

/* Returns false if the soup's end cannot be proved within the limit, and after a failure. */
static bool settle(Soups *soups, uint64_t seed, int64_t counts_from)
{
    start(soups, seed, counts_from);
    bool has_settled =
        find_ash(soups) && check_shapes(soups) && soups->generation + soups->cycle <= soups->limit;
    soups->counts_end = 1 + max64(counts_from, soups->generation);
    return has_settled;
}

/* Completes the counts of a soup that has settled, to beyond its run's end and through two cycles. */
static void continue_counts(Soups *soups)
{
    int64_t now = soups->generation;
    soups->counts_end = 1 + plane_last_generation((Settled){now, .period = 1}) + 2 * soups->cycle;
    for (int64_t i = 0; i < soups->ash_count + soups->ship_count; i++)
        add_counts(soups, *object_at(soups, i), now + soups->cycle);
    for (int64_t i = soups->counts_from; i < soups->counts_end; i++) {
        soups->counts[i] = soups->counts[i > now + soups->cycle ? i - soups->cycle : i];
        soups->counts[i].generation = i;
    }
}

/* The least period of the counts in the cycle that follows the present generation. */
static int64_t least_period(const Soups *soups, bool with_changes)
{
    const LifeCounts *cycle = soups->counts + soups->generation + 1;
    for (int64_t period = 1;; period++) {
        int64_t i = 0;
        while (i < soups->cycle && cycle[i].population == cycle[i + period].population &&
               (!with_changes || cycle[i].births == cycle[i + period].births))
            i++;
        if (i == soups->cycle)
            return period;
    }
}

/* Returns the checksum's sum over the cells that a settled soup has in a generation. */
static CellSum sum_cells(Soups *soups, int64_t generation)
{
    CellSum sum = {0};
    for (int64_t i = 0; i < soups->ash_count + soups->ship_count; i++) {
        Placed part = placed_at(*object_at(soups, i), generation);
        int64_t top = PLANE_ORIGIN + part.corner[0] - soups->corner[0];
        int64_t left = PLANE_ORIGIN + part.corner[1] - soups->corner[1];
        for (int64_t row = 0; row < bounds_length(part.shape->bounds, 0); row++) {
            uint64_t words[2] = {0};
            bits_put(words, left % 8, 64, part.shape->rows[row]);
            bits_mirror_bytes(words, 2);
            checksum_add(&sum, (const uint8_t *)words, top + row, 1, left / 8, sizeof words);
        }
    }
    return sum;
}

/* The sum of cell_hash over the cells that these objects would have in a generation. */
static uint64_t sum_placed(const Placed *parts, int64_t count, int64_t generation)
{
    uint64_t sum = 0;
    for (int64_t i = 0; i < count; i++) {
        Placed part = placed_at(parts[i], generation);
        for (int64_t row = 0; row < bounds_length(part.shape->bounds, 0); row++)
            for (uint64_t bits = part.shape->rows[row]; bits; bits &= bits - 1)
                sum += cell_hash(part.corner[0] + row, part.corner[1] + __builtin_ctzll(bits));
    }
    return sum;
}

/* For the soup that has just settled. */
static LifespanClue clue_from(const Soups *soups, int64_t first)
{
    LifespanClue clue = {.seed = soups->seed, .first = first};
    for (int64_t i = 0; i < CLUE_GENERATIONS; i++)
        clue.hashes[i] = sum_placed(soups->ash, soups->ash_count, first + i) +
                         sum_placed(soups->ships, soups->ship_count, first + i);
    return clue;
}

/* The first of the clue's generations in which the soup is just its last objects, or -1. Each try computes
 * the soup again from its start, and the first one mostly succeeds. */
static int64_t follow_clue(Soups *soups, LifespanClue clue)
{
    int64_t counts_from = soups->counts_from, found = -1;
    soups->seed = clue.seed;
    soups->counts_from = COUNTED_GENERATIONS; /* Nothing is counted. */
    for (int64_t i = 0; i < CLUE_GENERATIONS && found < 0; i++) {
        int64_t generation = clue.first + i;
        lay_soup(soups, generation % FIELD_PASS);
        if (advance(soups, generation) &&
            field_sum_cells(&soups->field) + sum_placed(soups->ships, soups->ship_count, generation) ==
                clue.hashes[i])
            found = generation;
    }
    soups->counts_from = counts_from;
    return found;
}

bool soups_find_lifespan(Soups *soups, LifespanClue clue, Settled *settled, Error *error)
{
    int64_t found = follow_clue(soups, clue);
    while (found < 0 && settle(soups, clue.seed, LONGEST_RUN) && clue.first < soups->generation) {
        clue = clue_from(soups, clue.first + CLUE_GENERATIONS);
        found = follow_clue(soups, clue);
    }
    settled->has_lifespan = found >= 0;
    settled->lifespan = max64(found, 0);
    return error_check(&soups->failure, error);
}

bool soups_settle(Soups *soups, uint64_t seed, int64_t shortest, SoupLife *life, Error *error)
{
    /* The counts begin a little before `shortest`, to tell a soup that settles just there from one that
     * settles earlier. */
    bool has_settled = settle(soups, seed, clamp64(shortest - 2, 0, LONGEST_RUN) / FIELD_PASS * FIELD_PASS);
    int64_t now = soups->generation;
    *life = (SoupLife){.latest = has_settled ? now : -1, .counts = soups->counts};
    if (!has_settled || now <= soups->counts_from)
        return error_check(&soups->failure, error);
    continue_counts(soups);
    Settled settled = {now, least_period(soups, false), .count_period = least_period(soups, true)};
    for (const LifeCounts *row = soups->counts + now;
         row > soups->counts + soups->counts_from && row[-1].population == row[settled.period - 1].population;
         row--)
        settled.generation--;
    if (settled.generation < shortest)
        return true;
    /* A job may notice so long a period late, and end in another generation. So the soup is left to a job. */
    if (settled.period > PUNCTUAL_PERIOD) {
        life->latest = -1;
        return true;
    }
    /* The soup is not yet its last objects while other numbers of cells change than in their cycle. */
    int64_t first = settled.generation;
    while (first < now && soups->counts[first + 1].births != soups->counts[first + 1 + soups->cycle].births)
        first++;
    life->clue = clue_from(soups, first);
    life->settled = settled;
    life->generation = min64(plane_last_generation(settled), soups->settings->run.generations);
    life->last = sum_cells(soups, life->generation);
    return true;
}

void soups_count(Soups *soups)
{
    for (int64_t i = 0; i < soups->ash_count + soups->ship_count; i++)
        haul_add(object_at(soups, i)->shape, soups->seed);
}

bool soups_report(Soups *soups, SpeciesReport report, void *context, Error *error)
{
    return haul_report(&soups->shapes, report, context, error);
}
