/* The names of a state's datasets, its checksums other than that of the cells, and its attributes on
 * settling. */
#include "layout.h"

#include <inttypes.h>
#include <zlib.h>

static ShortText dataset_name(const Universe *universe, int64_t layer, int bitplane)
{
    ShortText name = !layer               ? short_text("cells")
                     : universe->has_twin ? short_text("twin/cells")
                                          : short_text("search/cells_%" PRId64, layer - 1);
    return bitplane ? short_text("%s_plane_%d", name.text, bitplane) : name;
}

StoredLayer layer_create(HdfFile *file, int64_t index, const LiveState *state, Extent chunk)
{
    StoredLayer layer = {.bitplanes = rule_bitplanes(&state->provenance->universe.rule),
                         .box = state_box(state)};
    int64_t shape[] = {layer.box.rows, divide_up(layer.box.columns, 8)};
    for (int bitplane = 0; bitplane < layer.bitplanes; bitplane++) {
        ShortText name = dataset_name(&state->provenance->universe, index, bitplane);
        layer.datasets[bitplane] = chunk.rows
                                       ? hdf_create_unallocated(file, name.text, HDF_BYTE, shape,
                                                                (int64_t[]){chunk.rows, chunk.columns})
                                       : hdf_create_dataset(file, name.text, HDF_BYTE, 2, shape, false);
    }
    return layer;
}

StoredLayer layer_open(HdfFile *file, int64_t index, const Universe *universe, Region box)
{
    StoredLayer layer = {.bitplanes = rule_bitplanes(&universe->rule), .box = box};
    for (int bitplane = 0; bitplane < layer.bitplanes; bitplane++) {
        ShortText name = dataset_name(universe, index, bitplane);
        HdfDataset cells = hdf_open_dataset(file, name.text, HDF_BYTE, 2);
        layer.datasets[bitplane] = cells;
        if (cells.shape[0] != box.rows || cells.shape[1] != divide_up(box.columns, 8))
            hdf_reject(file, "/%s has the wrong shape", name.text);
    }
    return layer;
}

void layer_read(HdfFile *file, const StoredLayer *layer, int bitplane, Region region, void *bytes)
{
    HdfBox part = {{region.row - layer->box.row, (region.column - layer->box.column) / 8},
                   {region.rows, divide_up(region.columns, 8)}};
    if (!region_is_empty(region))
        hdf_read(file, &layer->datasets[bitplane], part, bytes);
}

int64_t finder_checksum(const CellSum *sums, int64_t copies, const int64_t *numbers, int64_t count)
{
    uint64_t hash = 0;
    for (int64_t layer = 1; layer <= copies; layer++)
        hash = mix64(hash ^ sums[layer].sum);
    for (int64_t i = 0; i < count; i++)
        hash = mix64(hash ^ (uint64_t)numbers[i]);
    return (int64_t)(hash >> 1);
}

int64_t measures_checksum(const int64_t *measures, int64_t count)
{
    return (int64_t)crc32_z(0, (const Bytef *)measures, (size_t)count * sizeof *measures);
}

static ShortText settled_name(Settled settled, const char *what)
{
    return short_text("%s_%s", settled.is_population_only ? "steady" : "settled", what);
}

void settled_write(HdfFile *file, Settled settled)
{
    if (!settled.period && settled.generation)
        hdf_put_number(file, "unsettled_before", settled.generation);
    if (!settled.period && settled.follows_no_cycle)
        hdf_put_number(file, "follows_no_cycle", 1);
    if (!settled.period)
        return;
    hdf_put_number(file, settled_name(settled, "generation").text, settled.generation);
    hdf_put_number(file, settled_name(settled, "period").text, settled.period);
    hdf_put_number(file, settled_name(settled, "is_upper_bound").text, settled.is_upper_bound);
    if (settled.has_lifespan)
        hdf_put_number(file, "lifespan", settled.lifespan);
    if (settled.count_period && settled.count_period != settled.period)
        hdf_put_number(file, "settled_count_period", settled.count_period);
}

Settled settled_read(HdfFile *file)
{
    Settled settled = {.is_population_only = hdf_has_attribute(file, "steady_period")};
    settled.follows_no_cycle = hdf_has_attribute(file, "follows_no_cycle");
    if (hdf_has_attribute(file, "unsettled_before"))
        settled.generation = hdf_get_number(file, "unsettled_before");
    if (!hdf_has_attribute(file, settled_name(settled, "period").text))
        return settled;
    settled.generation = hdf_get_number(file, settled_name(settled, "generation").text);
    settled.period = hdf_get_number(file, settled_name(settled, "period").text);
    settled.is_upper_bound = hdf_get_number(file, settled_name(settled, "is_upper_bound").text);
    settled.has_lifespan = hdf_has_attribute(file, "lifespan");
    settled.lifespan = settled.has_lifespan ? hdf_get_number(file, "lifespan") : 0;
    settled.count_period = hdf_has_attribute(file, "settled_count_period")
                               ? hdf_get_number(file, "settled_count_period")
                               : settled.period;
    return settled;
}
