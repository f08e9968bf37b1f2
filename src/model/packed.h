/* Cells as files and checksums have them: eight to a byte, with the first column in the top bit, and each row
 * beginning on a new byte. */
#pragma once

#include "model/geometry.h"

/* These two convert in place between that form and plain rows (base/bits.h) with a pitch of
 * words_for(columns). Only the region's size matters. */
void rows_to_bytes(uint64_t *words, Region region);
void rows_from_bytes(uint64_t *words, Region region);

/* Copies plain rows of the region's size from one pitch to another. That takes one bitplane out of rows that
 * have several, or puts it in. */
void rows_copy(uint64_t *target, int64_t target_pitch, const uint64_t *source, int64_t source_pitch,
               Region region);
