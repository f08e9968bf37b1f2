/* Tracing follows every cell by itself, which is too slow for a thousand generations. So the whole sector is
 * stepped as a bitmap, and only what is seen to come back is traced.
 *
 * The candidates are the groups of cells that are left after the trace's last merger, which groups.h calls
 * last groups, unless they have become ash. A candidate's first cells are those of generation 0. All the
 * cells that have been alive so far fall into clusters, of which no two share a neighbour. So a candidate's
 * cluster has evolved as it would alone.
 *
 *   - Whenever a candidate has its first cells again, its cluster is compared with generation 0. If all
 *     of it is back, it is made of oscillators.
 *   - A spaceship leaves all its first cells. Each time the generation has doubled, the clusters that have
 *     done so are run alone, to see whether they get their first shape back in another place.
 *
 * What comes back is then traced through one period, which divides it into its objects. */
#include "returns.h"

#include "recurrence.h"

/* The sparks that a ship has shed may die this far from anything that its other cells ever touch. */
enum { SPARK_REACH = 16 };

/* The most live cells of generation 0 in a cluster that is followed. */
enum { LARGEST_CLUSTER = 1 << 14 };

/* Where a soup is still active, its clusters have grown together by this generation. So in a crowded sector
 * every cluster is measured then, and those that are too large are given up. */
enum { CROWD_CHECK = 2 * TRACED_GENERATIONS };

struct Returns {
    Evolution *evolution, alone;
    Objects *traced;
    CellGroups parts; /* of what has come back */
    CellGroup **candidates;
    int64_t candidate_count, candidate_room;
    CellList flood; /* the cluster that gather_cluster() has found by a flood fill */
    CellList first; /* those of its cells that are alive in generation 0 */
    Object *found;  /* one that a larger object has displaced has no cells */
    int64_t found_count, found_room;
    Bitmap marks; /* empty between uses */
    Pages memory;
};

Returns *returns_create(const Sector *sector, Error *error)
{
    Extent largest = sector_largest(sector->universe);
    int64_t cells = largest.rows * largest.columns;
    Returns *returns = memory_allocate(1, sizeof *returns, error);
    if (returns && evolution_create(&returns->alone, sector, error) &&
        groups_create(&returns->parts, cells, error) && cell_list_create(&returns->flood, cells, error) &&
        cell_list_create(&returns->first, cells, error) &&
        bitmaps_create(&returns->memory, (Bitmap *[]){&returns->marks}, 1, largest, error))
        return returns;
    returns_free(returns);
    return NULL;
}

static void forget_found(Returns *returns)
{
    while (returns->found_count > 0)
        free(returns->found[--returns->found_count].cells.at);
}

void returns_free(Returns *returns)
{
    if (!returns)
        return;
    forget_found(returns);
    free(returns->found);
    evolution_free(&returns->alone);
    groups_free(&returns->parts);
    pages_free(&returns->memory);
    free(returns->candidates);
    free(returns->flood.at);
    free(returns->first.at);
    free(returns);
}

static bool is_candidate(const Sector *sector, const CellGroup *group)
{
    return !group->parent && group->is_active && group->population <= LARGEST_CLUSTER &&
           sector_is_near(sector, group->box, WIDEST_OBJECT) && !sector_box_is_too_wide(sector, group->box);
}

bool returns_are_possible(const Sector *sector, Objects *traced)
{
    for (GroupId id = 1; id <= traced->groups.last; id++)
        if (is_candidate(sector, &traced->groups.all[id]))
            return true;
    return false;
}

/* ---- Clusters ---- */

/* Whether a cell has the state that it had in generation 0. */
static bool is_back(const Evolution *evolution, CellIndex cell)
{
    return bitmap_has(evolution_present(evolution), cell) == bitmap_has(evolution->sector->state, cell);
}

static void mark_cells(Returns *returns, CellList cells)
{
    for (int64_t i = 0; i < cells.count; i++)
        bitmap_add(returns->marks, cells.at[i]);
}

static void unmark_cells(Returns *returns, CellList cells)
{
    for (int64_t i = 0; i < cells.count; i++)
        bitmap_remove(returns->marks, cells.at[i]);
}

static void add_to_flood(Returns *returns, CellIndex cell)
{
    if (!(evolution_seen(returns->evolution, cell) & 1) || bitmap_has(returns->marks, cell))
        return;
    bitmap_add(returns->marks, cell);
    returns->flood.at[returns->flood.count++] = cell;
}

static void flood_around(Returns *returns, CellIndex cell)
{
    const Sector *sector = returns->evolution->sector;
    bool is_at_edge = sector_clearance(sector, sector_cell_box(sector, cell)) < CLUSTER_REACH;
    for (int row = -CLUSTER_REACH; row <= CLUSTER_REACH; row++) {
        for (int column = -CLUSTER_REACH; is_at_edge && column <= CLUSTER_REACH; column++) {
            CellIndex near = sector_shift(sector, cell, (Offset){column, row});
            if (near >= 0)
                add_to_flood(returns, near);
        }
        CellIndex first = cell + row * sector->across.size - CLUSTER_REACH;
        uint64_t unmarked = evolution_seen(returns->evolution, first) & ~bitmap_peek(returns->marks, first);
        for (unmarked &= is_at_edge ? 0 : low_bits(2 * CLUSTER_REACH + 1); unmarked; unmarked &= unmarked - 1)
            add_to_flood(returns, first + __builtin_ctzll(unmarked));
    }
}

/* Lists a candidate's cluster in `returns->flood`, and its cells of generation 0 in `returns->first`. It
 * returns false, with incomplete lists, if the cluster is too large for an object. With `must_be_back`, it
 * also does so if the cluster differs from generation 0. */
static bool gather_cluster(Returns *returns, const CellGroup *candidate, bool must_be_back)
{
    const Sector *sector = returns->evolution->sector;
    CellList *flood = &returns->flood, *first = &returns->first;
    CellList cells = groups_cells(&returns->traced->groups, candidate);
    flood->count = first->count = 0;
    for (int64_t i = 0; i < cells.count; i++)
        add_to_flood(returns, cells.at[i]);
    int64_t done = 0;
    for (; done < flood->count && first->count <= LARGEST_CLUSTER; done++) {
        if (must_be_back && !is_back(returns->evolution, flood->at[done]))
            break;
        if (bitmap_has(sector->state, flood->at[done]))
            first->at[first->count++] = flood->at[done];
        flood_around(returns, flood->at[done]);
    }
    unmark_cells(returns, *flood);
    return done == flood->count && first->count > 0;
}

/* The trace's last group with a cell, or NULL if the cell was not traced. */
static CellGroup *last_group_at(const Returns *returns, CellIndex cell)
{
    CellGroups *groups = &returns->traced->groups;
    const CellGroup *piece = groups_piece_at(groups, cell);
    return piece ? groups_of_root(groups, groups_root(groups, piece->first_piece)) : NULL;
}

/* The candidates that have one of these cells are not tried again before `generation`. */
static void put_off_candidates(const Returns *returns, CellList cells, int64_t generation)
{
    for (int64_t i = 0; i < cells.count; i++) {
        CellGroup *candidate = last_group_at(returns, cells.at[i]);
        if (candidate)
            candidate->next_try = (int32_t)max64(candidate->next_try, generation);
    }
}

/* ---- Their objects ---- */

/* Whether any of these cells lies in a traced piece that has cells which belong to no object yet. */
static bool has_unclaimed(const Returns *returns, CellList cells)
{
    for (int64_t i = 0; i < cells.count; i++) {
        const CellGroup *piece = groups_piece_at(&returns->traced->groups, cells.at[i]);
        if (piece && piece->has_unclaimed)
            return true;
    }
    return false;
}

static bool is_one_traced_object(const Returns *returns, CellList cells)
{
    const CellGroup *piece = groups_piece_at(&returns->traced->groups, cells.at[0]);
    return piece && objects_claim_on(returns->traced, piece) == cells.count;
}

static bool has_marked_cell(const Returns *returns, CellList cells)
{
    for (int64_t i = 0; i < cells.count; i++)
        if (bitmap_has(returns->marks, cells.at[i]))
            return true;
    return false;
}

/* Adds an object to those found. Where objects overlap, the largest counts, as in objects.c. A part of an
 * oscillator may have come back once before the rest has reached it. */
static bool claim(Returns *returns, Object object, Error *error)
{
    CellList cells = object.cells;
    bool is_largest = true;
    mark_cells(returns, cells);
    for (int64_t i = 0; i < returns->found_count && is_largest; i++)
        is_largest =
            returns->found[i].cells.count < cells.count || !has_marked_cell(returns, returns->found[i].cells);
    for (int64_t i = 0; i < returns->found_count && is_largest; i++)
        if (has_marked_cell(returns, returns->found[i].cells))
            returns->found[i].cells.count = 0;
    unmark_cells(returns, cells);
    if (!is_largest)
        return true;
    TRY(RESERVE(error, returns->found, returns->found_room, returns->found_count + 1));
    object.cells.at = memory_allocate(cells.count, sizeof(CellIndex), error);
    TRY(object.cells.at);
    memcpy(object.cells.at, cells.at, (size_t)cells.count * sizeof(CellIndex));
    returns->found[returns->found_count++] = object;
    return true;
}

/* Records these cells as an object if they come back within `period`. If the trace has already found objects
 * for all of them, those stay, unless the whole has a period longer than the trace. */
static bool name_part(Returns *returns, CellList cells, int period, Error *error)
{
    const Sector *sector = returns->evolution->sector;
    Isolation *isolation = &returns->traced->isolation;
    if (sector_box_is_too_wide(sector, sector_box(sector, cells)))
        return true;
    Object object = recurrence_alone(isolation, sector, cells, period);
    if (!object.period || (object.period <= TRACED_GENERATIONS && !has_unclaimed(returns, cells)))
        return true;
    put_off_candidates(returns, cells, INT32_MAX);
    return claim(returns, object, error);
}

/* Divides `returns->first` into the parts that never meet in a period, and names those that come back. */
static bool name_parts(Returns *returns, int period, Offset shift, Error *error)
{
    CellGroups *parts = &returns->parts;
    groups_set_live(parts, returns->first);
    TRY(tracer_run_cycle(returns->traced->tracer, returns->evolution->sector, period, shift, parts, error));
    for (const CellGroup *part = parts->all + 1; part <= parts->all + parts->last; part++)
        if (!part->parent)
            TRY(name_part(returns, groups_cells(parts, part), period, error));
    return true;
}

/* Records the objects in `returns->first`, which must come back as a whole after this period and shift. */
static bool name_objects(Returns *returns, int period, Offset shift, Error *error)
{
    put_off_candidates(returns, returns->first, INT32_MAX);
    return is_one_traced_object(returns, returns->first) || name_parts(returns, period, shift, error);
}

/* ---- Oscillators ---- */

static bool is_candidate_back(const Returns *returns, const CellGroup *candidate)
{
    CellList cells = groups_cells(&returns->traced->groups, candidate);
    for (int64_t i = 0; i < cells.count; i++)
        if (!bitmap_has(evolution_present(returns->evolution), cells.at[i]))
            return false;
    return true;
}

static bool is_traced_ship(const Returns *returns, const CellGroup *candidate)
{
    const CellGroup *piece = &returns->traced->groups.all[candidate->first_piece];
    return piece->object && object_moves(&returns->traced->found[piece->object - 1]);
}

/* An oscillator may share its cluster with something else that passes the same places at other times. Only a
 * trace can tell them apart. That takes long, so a candidate is traced only the first time that its cells are
 * back. */
static bool try_within_cluster(Returns *returns, CellGroup *candidate, Error *error)
{
    if (candidate->was_back || !(candidate->has_unclaimed || is_traced_ship(returns, candidate)))
        return true;
    bool is_small = gather_cluster(returns, candidate, false);
    for (int64_t i = 0; i < returns->first.count; i++) {
        CellGroup *other = last_group_at(returns, returns->first.at[i]);
        if (other && !other->was_back)
            other->was_back = is_candidate_back(returns, other);
    }
    return !is_small || name_parts(returns, (int)returns->evolution->generation, (Offset){0, 0}, error);
}

static bool try_oscillator(Returns *returns, CellGroup *candidate, Error *error)
{
    int64_t generation = returns->evolution->generation;
    if (!is_candidate_back(returns, candidate))
        return true;
    if (gather_cluster(returns, candidate, true))
        return name_objects(returns, (int)generation, (Offset){0, 0}, error);
    put_off_candidates(returns, returns->first, generation + 1);
    return try_within_cluster(returns, candidate, error);
}

/* ---- Spaceships ---- */

static bool has_all(const Evolution *evolution, CellList cells, Offset shift)
{
    for (int64_t i = 0; i < cells.count; i++) {
        CellIndex cell = sector_shift(evolution->sector, cells.at[i], shift);
        if (cell < 0 || !bitmap_has(evolution_present(evolution), cell))
            return false;
    }
    return true;
}

/* Whether the evolution has just these cells, shifted. It tries each shift that takes the first of them to a
 * live cell. */
static bool find_shift(const Evolution *evolution, CellList cells, Offset *shift)
{
    const Sector *sector = evolution->sector;
    int64_t parity = evolution->generation & 1;
    if (evolution->populations[parity] != cells.count)
        return false;
    Offset from = sector_place(sector, cells.at[0]);
    FOR_EACH_SET (word, evolution->used, sector_words(sector))
        for (uint64_t live = bitmap_words(evolution->cells[parity])[word]; live; live &= live - 1) {
            Offset to = sector_place(sector, 64 * word + __builtin_ctzll(live));
            *shift = (Offset){to.column - from.column, to.row - from.row};
            if (has_all(evolution, cells, *shift))
                return true;
        }
    return false;
}

/* Runs `returns->first` alone for up to `generations`, and records its objects if it comes back anywhere. */
static bool run_as_ship(Returns *returns, int64_t generations, Error *error)
{
    Evolution *alone = &returns->alone;
    evolution_start_with(alone, returns->evolution->sector, returns->first);
    while (alone->generation < generations && !evolution_sleeps(alone)) {
        TRY(evolution_step(alone, error));
        Offset shift;
        if (find_shift(alone, returns->first, &shift))
            return name_objects(returns, (int)alone->generation, shift, error);
    }
    return true;
}

/* Adds the unsettled groups nearby that have become ash or died to `returns->first`, and says whether there
 * were any. */
static bool add_sparks(Returns *returns)
{
    const Sector *sector = returns->evolution->sector;
    const CellGroups *groups = &returns->traced->groups;
    CellList *first = &returns->first;
    int64_t count = first->count;
    BoundingBox near = box_widened(sector_box(sector, *first), SPARK_REACH);
    for (const CellGroup *group = groups->all + 1; group <= groups->all + groups->last; group++) {
        /* The cluster's own groups are listed already. try_ship has just raised their next_try, which marks
         * them. */
        if (group->parent || group->is_active || !group->has_unclaimed || !boxes_overlap(near, group->box) ||
            group->next_try > returns->evolution->generation)
            continue;
        memcpy(first->at + first->count, groups_cells(groups, group).at,
               (size_t)group->population * sizeof(CellIndex));
        first->count += group->population;
    }
    return first->count > count && !sector_box_is_too_wide(sector, sector_box(sector, *first));
}

/* Whether all these cells have changed at some time. A cell that is alive in every second generation counts
 * as unchanged. */
static bool have_all_left(const Returns *returns, CellList cells)
{
    for (int64_t i = 0; i < cells.count; i++)
        if (!bitmap_has(returns->evolution->stirred, cells.at[i]))
            return false;
    return true;
}

static bool try_ship(Returns *returns, const CellGroup *candidate, Error *error)
{
    const Sector *sector = returns->evolution->sector;
    CellList *first = &returns->first;
    bool may_be_crowd = returns->evolution->generation == CROWD_CHECK &&
                        returns->traced->groups.live.count > LARGEST_CLUSTER / 2;
    if (!may_be_crowd && !(candidate->has_unclaimed &&
                           have_all_left(returns, groups_cells(&returns->traced->groups, candidate))))
        return true;
    /* A cluster only ever grows, so one that is too large is given up for good. That ends the work where a
     * soup is still active. */
    bool may_be_ship = gather_cluster(returns, candidate, false);
    put_off_candidates(returns, *first, may_be_ship ? returns->evolution->generation + 1 : INT32_MAX);
    if (!may_be_ship || !have_all_left(returns, *first) || !has_unclaimed(returns, *first) ||
        sector_box_is_too_wide(sector, sector_box(sector, *first)))
        return true;
    TRY(run_as_ship(returns, returns->evolution->generation, error));
    return candidate->next_try == INT32_MAX || !add_sparks(returns) ||
           run_as_ship(returns, returns->evolution->generation, error);
}

/* A ship may pass a line of still lifes from its front to its rear, which no cluster connects. So a pattern
 * that is alone on the plane is also tried as a whole, if some of it belongs to no object yet. */
static bool try_whole_pattern(Returns *returns, Error *error)
{
    const Sector *sector = returns->evolution->sector;
    bool has_unnamed = false;
    for (int64_t i = 0; i < returns->candidate_count; i++)
        has_unnamed |= returns->candidates[i]->has_unclaimed;
    if (region_is_empty(sector->all_cells) || !has_unnamed)
        return true;
    CellList *first = &returns->first;
    first->count = 0;
    FOR_EACH_SET (word, sector->occupied, sector_words(sector))
        for (uint64_t cells = bitmap_words(sector->state)[word]; cells; cells &= cells - 1)
            first->at[first->count++] = 64 * word + __builtin_ctzll(cells);
    return first->count > LARGEST_CLUSTER || run_as_ship(returns, sector->max_period, error);
}

/* ---- All candidates ---- */

static bool list_candidates(Returns *returns, Error *error)
{
    CellGroups *groups = &returns->traced->groups;
    returns->candidate_count = 0;
    for (CellGroup *group = groups->all + 1; group <= groups->all + groups->last; group++)
        if (is_candidate(returns->evolution->sector, group))
            /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers. */
            TRY(APPEND(error, returns->candidates, returns->candidate_count, returns->candidate_room, group));
    return true;
}

static bool try_candidates(Returns *returns, bool tries_ships, Error *error)
{
    int64_t generation = returns->evolution->generation, kept = 0;
    CellGroups *groups = &returns->traced->groups;
    for (int64_t i = 0; i < returns->candidate_count; i++)
        if (returns->candidates[i]->next_try <= generation)
            TRY(try_oscillator(returns, returns->candidates[i], error));
    for (GroupId id = 1; tries_ships && id <= groups->last; id++)
        if (groups->all[id].next_try != INT32_MAX)
            groups->all[id].next_try = 0;
    for (int64_t i = 0; tries_ships && i < returns->candidate_count; i++)
        if (returns->candidates[i]->next_try <= generation)
            TRY(try_ship(returns, returns->candidates[i], error));
    for (int64_t i = 0; i < returns->candidate_count; i++)
        if (returns->candidates[i]->next_try != INT32_MAX)
            returns->candidates[kept++] = returns->candidates[i];
    returns->candidate_count = kept;
    return true;
}

static bool move_to_finds(const Returns *returns, Finds *finds, Error *error)
{
    const Sector *sector = returns->evolution->sector;
    for (int64_t i = 0; i < returns->found_count; i++) {
        const Object *object = &returns->found[i];
        if (object->cells.count && sector_owns(sector, sector_box(sector, object->cells)))
            TRY(finds_add_object(finds, &returns->traced->isolation, sector, object, error));
        for (int64_t j = 0; j < object->cells.count; j++)
            bitmap_remove(sector->state, object->cells.at[j]);
    }
    return true;
}

bool returns_find(Returns *returns, Evolution *evolution, Objects *traced, Finds *finds, bool *has_found,
                  Error *error)
{
    returns->evolution = evolution;
    returns->traced = traced;
    forget_found(returns);
    TRY(list_candidates(returns, error));
    TRY(try_candidates(returns, true, error));
    /* The limit is at least CROWD_CHECK, so that any period up to the trace's length has a multiple within
     * it. */
    int64_t last = max64(evolution->sector->max_period, CROWD_CHECK);
    while (returns->candidate_count && evolution->generation < last && !evolution_sleeps(evolution)) {
        TRY(evolution_step(evolution, error));
        int64_t generation = evolution->generation;
        TRY(try_candidates(returns, generation == last || (generation & (generation - 1)) == 0, error));
    }
    TRY(try_whole_pattern(returns, error));
    *has_found = returns->found_count > 0;
    return move_to_finds(returns, finds, error);
}
