/* Reads universe.neighbours. A list of offsets that equals a named neighbourhood becomes that
 * neighbourhood. */
#include "rule/neighbourhood.h"
#include "base/arithmetic.h"
#include "base/words.h"

#include <stdlib.h>
#include <string.h>

enum { SPAN = 2 * MAX_REACH + 1 };

static bool belongs(NeighbourhoodKind kind, int row, int column)
{
    if (kind == NEIGHBOURS_VON_NEUMANN)
        return abs(row) + abs(column) == 1;
    return kind == NEIGHBOURS_HEXAGONAL ? row != -column : row || column;
}

Neighbourhood neighbourhood_named(NeighbourhoodKind kind)
{
    Neighbourhood neighbours = {.kind = kind};
    for (int row = -1; row <= 1; row++)
        for (int column = -1; column <= 1; column++)
            if (belongs(kind, row, column))
                neighbours.offsets[neighbours.count++] = (Offset){.column = column, .row = row};
    return neighbours;
}

static bool take(const char **at, const char *choices)
{
    *at = skip_spaces(*at);
    bool found = **at && strchr(choices, **at);
    *at += found;
    return found;
}

static bool take_step(const char **at, int *step)
{
    int64_t value = 0;
    *at = skip_spaces(*at);
    bool found = take_signed(at, MAX_REACH + 1, &value);
    *step = (int)value;
    return found;
}

static bool mark_offsets(const char *at, bool listed[SPAN][SPAN], Error *error)
{
    const char *inside = at;
    bool wrapped = take(&inside, "[(") && !is_digit(*skip_spaces(inside)) && !take(&inside, "+-");
    if (wrapped)
        (void)take(&at, "[(");
    int pairs = 0;
    for (const char *pair = at; take(&at, "[("); pair = at, pairs++) {
        int column, row;
        if (!take_step(&at, &column) || !take(&at, ",") || !take_step(&at, &row) || !take(&at, "])"))
            return refuse(error, "pair %d is not [column step, row step], at '%.20s'", pairs + 1,
                          skip_spaces(pair));
        if (abs(column) > MAX_REACH || abs(row) > MAX_REACH)
            return refuse(error, "pair %d reaches too far; keep each step within -%d to %d", pairs + 1,
                          MAX_REACH, MAX_REACH);
        if (listed[row + MAX_REACH][column + MAX_REACH])
            return refuse(error, "[%d,%d] is listed twice; list each offset once", column, row);
        listed[row + MAX_REACH][column + MAX_REACH] = true;
        (void)take(&at, ",");
    }
    if (pairs == 0 || (wrapped && !take(&at, "])")) || *skip_spaces(at))
        return refuse(error, "write moore, von-neumann, hexagonal, or a list of [column step, row step] "
                             "pairs such as [[0,-1],[1,0]]");
    return true;
}

bool neighbourhood_parse(const char *text, Neighbourhood *neighbours, Error *error)
{
    static const struct {
        const char *name;
        NeighbourhoodKind kind;
    } names[] = {{"moore", NEIGHBOURS_MOORE},
                 {"von-neumann", NEIGHBOURS_VON_NEUMANN},
                 {"vonneumann", NEIGHBOURS_VON_NEUMANN},
                 {"hexagonal", NEIGHBOURS_HEXAGONAL},
                 {"hex", NEIGHBOURS_HEXAGONAL}};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (same_word(text, names[i].name)) {
            *neighbours = neighbourhood_named(names[i].kind);
            return true;
        }

    bool listed[SPAN][SPAN] = {{false}};
    TRY(mark_offsets(text, listed, error));
    *neighbours = (Neighbourhood){.kind = NEIGHBOURS_OFFSETS};
    for (int row = -MAX_REACH; row <= MAX_REACH; row++)
        for (int column = -MAX_REACH; column <= MAX_REACH; column++)
            if (listed[row + MAX_REACH][column + MAX_REACH])
                neighbours->offsets[neighbours->count++] = (Offset){.column = column, .row = row};
    for (NeighbourhoodKind kind = NEIGHBOURS_MOORE; kind < NEIGHBOURS_OFFSETS; kind++) {
        Neighbourhood named = neighbourhood_named(kind);
        if (named.count == neighbours->count &&
            !memcmp(named.offsets, neighbours->offsets, sizeof named.offsets))
            neighbours->kind = kind;
    }
    return true;
}
