/* The last rank of a job too large to start, on the last rows of its block. Prints where they begin, and the
 * checksums of those rows alone: as its soup has them, and as the file has them.
 * usage: last_rank STATE RANKS ROWS */
#include "base/bits.h"
#include "base/memory.h"
#include "job/program.h"
#include "model/soup.h"
#include "store/state/state.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void add_row(CellSum *sum, uint64_t *cells, Region row)
{
    bits_mirror_bytes(cells, words_for(row.columns));
    checksum_add(sum, (const uint8_t *)cells, row.row, 1, row.column / 8, divide_up(row.columns, 8));
}

static bool compare(const SavedState *state, int64_t ranks, int64_t rows, Error *error)
{
    const Universe *universe = &state->universe;
    Extent size = {universe->rows, universe->columns};
    Decomposition cut = {.universe = size, .grid = best_grid(size, finest_grid(size, (Extent){1, 1}), ranks)};
    Region own = decomposition_block(&cut, ranks - 1);
    int64_t first_row = own.row + own.rows - rows;
    uint64_t *cells = memory_allocate(words_for(own.columns), sizeof *cells, error);
    CellSum of_soup = {0}, of_file = {0};
    bool ok = cells != NULL;
    for (Region row = {first_row, own.column, 1, own.columns}; ok && row.row < first_row + rows; row.row++) {
        soup_row(1, 0.5, row.row, row.column, row.columns, cells);
        add_row(&of_soup, cells, row);
        ok = state->reader.read(state->reader.context, row, cells, 0, error);
        add_row(&of_file, cells, row);
    }
    free(cells);
    if (ok)
        printf("%" PRId64 " %" PRId64 " %s %s\n", first_row, own.column,
               checksum_text(of_soup, 0, universe).text, checksum_text(of_file, 0, universe).text);
    return ok;
}

static bool run(Team *team, const char *path, int64_t ranks, int64_t rows, Error *error)
{
    SavedState state;
    if (!state_open_unverified(team, path, &state, error))
        return false;
    bool ok = compare(&state, ranks, rows, error);
    state_format.close(&state);
    return ok;
}

int main(int argc, char **argv)
{
    Program program;
    Error error;
    bool ok = program_start(&program, "last_rank", &argc, &argv, &error) &&
              (argc == 4 ? run(program.launch.team, argv[1], strtoll(argv[2], NULL, 10),
                               strtoll(argv[3], NULL, 10), &error)
                         : refuse(&error, "usage: last_rank STATE RANKS ROWS"));
    program_exit(&program, ok ? NULL : &error);
}
