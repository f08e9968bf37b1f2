/* Writes population maps in parallel: each rank writes the tiles that it owns. Calls are collective unless
 * they say otherwise. */
#pragma once

#include "backend/block.h"
#include "model/decomposition.h"
#include "statistics.h"

typedef struct MapWriter MapWriter;

/* Not collective. NULL on failure. */
MapWriter *map_writer_create(Team *team, const Decomposition *cut, MapShape map, Statistics *statistics,
                             Error *error);
void map_writer_free(MapWriter *writer);

/* Counts the block's map, and writes it when its batch is full. The block is NULL on an idle rank. The file
 * must have room for the waiting maps too. */
void map_writer_add(MapWriter *writer, const Block *block, int64_t generation);
void map_writer_flush(MapWriter *writer);

/* Not collective. The number of maps that wait in memory. */
int64_t map_writer_waiting(const MapWriter *writer);
