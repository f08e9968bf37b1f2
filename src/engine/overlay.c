#include "overlay.h"

#include "base/bits.h"
#include "model/planes.h"

bool overlay_open(Overlay *overlay, const Subdomain *own, Error *error)
{
    *overlay = (Overlay){.own = own};
    Band like = block_bands(own->block);
    return like.planes <= 1 || band_create(&overlay->band, (Extent){own->region.rows, own->region.columns},
                                           like.planes, like.most_rows, error);
}

static uint64_t *fetch_row(Overlay *overlay, int64_t row)
{
    Band *band = &overlay->band;
    if (row < band->region.row || row >= band->region.row + band->region.rows) {
        band_write(band, overlay->own->block);
        band_seek(band, row - row % band->most_rows);
        band_next(band);
        band_read(band, overlay->own->block);
    }
    return band->words + (row - band->region.row) * band->stride;
}

void overlay_put_planes(Overlay *overlay, Cell first, const uint64_t *bits, int planes, int64_t pitch)
{
    const Subdomain *own = overlay->own;
    uint64_t touched = 0;
    for (int plane = 0; plane < planes; plane++)
        touched |= bits[plane * pitch];
    if (!touched)
        return;
    if (!overlay->band.words) {
        block_edit(own->block, (CellWord){first.row, first.column, touched}, CELLS_ADD);
        return;
    }
    uint64_t *plain = fetch_row(overlay, first.row);
    int64_t count = min64(64, own->region.columns - first.column);
    for (int plane = 0; plane < overlay->band.planes; plane++, plain += overlay->band.pitch)
        bits_put(plain, first.column, count,
                 (bits_get(plain, first.column, count) & ~touched) |
                     (plane < planes ? bits[plane * pitch] : 0));
}

void overlay_put(Overlay *overlay, CellWord word, int state)
{
    uint64_t bits[MAX_PLANES];
    int planes = 0;
    for (unsigned rest = state_to_bits((unsigned)state); rest; rest /= 2)
        bits[planes++] = rest % 2 ? word.bits : 0;
    overlay_put_planes(overlay, (Cell){word.row, word.column}, bits, planes, 1);
}

void overlay_close(Overlay *overlay)
{
    if (overlay->own)
        band_write(&overlay->band, overlay->own->block);
    band_free(&overlay->band);
}
