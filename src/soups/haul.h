/* The haul is the objects of the soups that have settled. A settled soup is a list of known shapes, and the
 * census only sees each shape when it is first met. */
#pragma once

#include "census/shapes.h"
#include "model/seeds.h"

/* Takes one species with its count, and the least seeds of the soups that had it. The same species may be
 * reported several times. */
typedef bool (*SpeciesReport)(void *context, LifeSpecies species, const LeastSeeds *seeds, Error *error);

/* Prepares a shape with a period for being counted. Returns false after a failure, and also if the census
 * finds something unsettled in the shape. */
bool haul_prepare(const Shapes *shapes, KnownShape *shape, Error *failure);

/* Counts a prepared shape for the soup with this seed. */
void haul_add(KnownShape *shape, uint64_t seed);

/* Reports the objects that were added since the last call. */
bool haul_report(Shapes *shapes, SpeciesReport report, void *context, Error *error);
