/* Lays cells of any state over those of a block. A block edits only live cells in place, so where there are
 * dying ones, a band of rows is read, changed, and written back when cells come for another. Nothing here is
 * collective. */
#pragma once

#include "subdomain.h"

typedef struct {
    const Subdomain *own;
    Band band; /* without memory if the rule has two states */
} Overlay;

/* Close it after a failure too. */
bool overlay_open(Overlay *overlay, const Subdomain *own, Error *error);

/* The word's cells, which lie inside the block, get this state. */
void overlay_put(Overlay *overlay, CellWord word, int state);

/* Up to 64 cells from `first` on, as a word for each plane, `pitch` words apart. Dead ones change nothing. */
void overlay_put_planes(Overlay *overlay, Cell first, const uint64_t *bits, int planes, int64_t pitch);

/* Only now has the block all the cells. It does nothing the second time. */
void overlay_close(Overlay *overlay);
