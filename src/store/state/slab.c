#include "slab.h"

#include "base/memory.h"
#include "engine/team.h"

#include <stdlib.h>
#include <string.h>

/* A test's build lowers these, to reach with a few cells what otherwise takes terabytes. */
#ifndef MERGED_SLAB_BYTES
#define MERGED_SLAB_BYTES (4 << 20)
#endif
#ifndef MOST_COLLECTIVE_PIECES
#define MOST_COLLECTIVE_PIECES (1 << 17)
#endif

ShortText layer_name(int64_t layer, int plane)
{
    static const char *const names[MOST_LAYERS] = {"cells", "search/cells_0", "search/cells_1"};
    return plane ? short_text("%s_plane_%d", names[layer], plane) : short_text("%s", names[layer]);
}

bool layer_open(LayerCells *cells, hid_t file, int64_t layer, const Universe *universe)
{
    bool ok = true;
    cells->planes = rule_planes(&universe->rule);
    for (int plane = 0; plane < cells->planes; plane++) {
        hsize_t shape[2];
        cells->datasets[plane] =
            file < 0 ? H5I_INVALID_HID : hdf_open_dataset(file, layer_name(layer, plane).text, 1, 2, shape);
        ok &= cells->datasets[plane] >= 0;
    }
    return ok;
}

void layer_close(const LayerCells *cells)
{
    for (int plane = 0; plane < cells->planes; plane++)
        hdf_close(cells->datasets[plane]);
}

int64_t search_checksum(const CellSum *layer_sums, const SearchRecord *record)
{
    uint64_t hash = 0;
    for (int64_t copy = 0; copy < record->copy_count; copy++)
        hash = mix64(hash ^ layer_sums[1 + copy].sum);
    for (int64_t i = 0; i < record->number_count; i++)
        hash = mix64(hash ^ (uint64_t)record->numbers[i]);
    return (int64_t)(hash >> 1);
}

/* A collective transfer spares the file system many small writes. But Open MPI gathers and sorts the list of
 * all ranks' pieces on every rank, which soon takes longer than the writing, and then more memory than there
 * is. */
static Merging merging_for(const Decomposition *cut)
{
    if (cut->grid.columns == 1)
        return MERGED_BY_NONE;
    return cut->universe.rows * cut->grid.columns <= MOST_COLLECTIVE_PIECES ? MERGED_BY_MPI_IO
                                                                            : MERGED_BY_RELAY;
}

bool slabs_create(Slabs *slabs, Team *team, const Decomposition *cut, int planes, Error *error)
{
    Extent largest = decomposition_largest(cut);
    Merging merging = merging_for(cut);
    int64_t bytes = merging == MERGED_BY_NONE ? SLAB_BYTES : MERGED_SLAB_BYTES;
    int64_t rows = clamp64(bytes / 8 / planes / words_for(largest.columns), 1, largest.rows);
    Region block = decomposition_block(cut, team->rank);
    if (merging == MERGED_BY_RELAY && region_is_empty(block))
        merging = MERGED_BY_NONE;
    *slabs =
        (Slabs){block, divide_up(largest.rows, rows),    rows, words_for(block.columns), merging, {0}, NULL,
                NULL,  planes * words_for(block.columns)};
    int64_t apart = planes > 1 ? rows * slabs->pitch : 0;
    slabs->words = memory_allocate(apart + rows * slabs->stride, sizeof *slabs->words, error);
    slabs->rows = slabs->words ? slabs->words + apart : NULL;
    return slabs->words &&
           (merging != MERGED_BY_RELAY || relay_create(&slabs->relay, team, cut, rows, error));
}

void slabs_free(Slabs *slabs)
{
    relay_free(&slabs->relay);
    free(slabs->words);
}

Region slabs_region(const Slabs *slabs, int64_t round)
{
    Region rows = slabs->block;
    rows.row += round * slabs->rows_per_round;
    rows.rows = slabs->rows_per_round;
    return region_intersection(rows, slabs->block);
}

bool slabs_transfer(const Slabs *slabs, HdfDirection direction, hid_t cells, int64_t round)
{
    HdfBox box = cells_box(slabs_region(slabs, round));
    if (slabs->merging == MERGED_BY_RELAY)
        return relay_transfer(&slabs->relay, direction, cells, box, (uint8_t *)slabs->words);
    return hdf_transfer(direction, cells, H5T_NATIVE_UINT8, box, slabs->words,
                        slabs->merging == MERGED_BY_MPI_IO);
}

HdfBox cells_box(Region region)
{
    return (HdfBox){{region.row, region.column / 8}, {region.rows, divide_up(region.columns, 8)}};
}

void sum_over_ranks(Team *team, CellSum *sum)
{
    uint64_t parts[] = {sum->sum, sum->population};
    team_sum(team, parts, COUNT_OF(parts));
    *sum = (CellSum){parts[0], parts[1]};
}
