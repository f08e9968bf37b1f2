/* Reads any region of a universe, whichever ranks hold its cells. */
#pragma once

#include "subdomain.h"

/* Collective. Each rank asks for a region of its own, inside the universe or empty, and gets it as plain rows
 * that are `pitch` words apart. */
bool subdomain_gather(Subdomain *own, Region region, uint64_t *cells, int64_t pitch, Error *error);

/* Returns a reader whose `read` is subdomain_gather, and so is collective. Its `next_occupied` lists only the
 * regions of this rank's own block. */
RegionReader subdomain_reader(Subdomain *own);
