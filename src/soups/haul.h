/* The haul is the objects of the soups that have settled. A soup's end is a list of known shapes, and each of
 * those is given to the census only when it is first met. */
#pragma once

#include "census/shapes.h"
#include "model/seeds.h"

/* The count is of all such objects. A kind may come several times, with other seeds or the same. */
typedef bool (*SpeciesReport)(void *context, LifeSpecies species, const LeastSeeds *seeds, Error *error);

/* Prepares a shape with a period for being counted. False after a failure, and if the census finds something
 * unsettled in it. */
bool haul_prepare(const Shapes *shapes, KnownShape *shape, Error *failure);

/* For a shape that has been prepared. */
void haul_add(KnownShape *shape, uint64_t seed);

/* Reports the objects that were added since the last call. */
bool haul_report(Shapes *shapes, SpeciesReport report, void *context, Error *error);
