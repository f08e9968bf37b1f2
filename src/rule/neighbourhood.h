/* Neighbourhoods by name, and as lists of offsets that a user writes. */
#pragma once

#include "base/error.h"
#include "model/universe.h"

/* For any kind but NEIGHBOURS_OFFSETS. */
Neighbourhood neighbourhood_named(NeighbourhoodKind kind);

/* A name or a list of offsets. The offsets come out sorted by row, then column. */
bool neighbourhood_parse(const char *text, Neighbourhood *neighbours, Error *error);
