/* The checksum of a state. Its cell part is a sum, so any decomposition gives the same one.
 * The formula is in docs/reference/file-format.md, and never changes. */
#pragma once

#include "base/text.h"
#include "model/packed.h"
#include "model/universe.h"

/* The sums of parts of a universe that do not overlap can be added, modulo 2^64. */
typedef struct {
    uint64_t sum, population;
} CellSum;

/* Adds the rows from `row` on, as /cells has them: `width` bytes each, from byte `first_byte`. */
void checksum_add(CellSum *total, const uint8_t *bytes, int64_t row, int64_t rows, int64_t first_byte,
                  int64_t width);

/* The same for any bitplane (model/bitplanes.h) of a region that starts on a byte, and whose rows have no
 * gaps between them. Only bitplane 0 adds to the population. */
void checksum_add_bitplane(CellSum *total, const uint8_t *bytes, Region region, int bitplane);

/* Combines the sum of all cells with the generation and the universe's description, as 16 hex digits. */
ShortText checksum_text(CellSum total, int64_t generation, const Universe *universe);
