/* From layers to settings. Each setting takes its value from the last of these that gives one:
 *
 *     table's default < checkpoint or pattern < program's defaults < config file < command line
 *
 * A rule's suffix counts as given in the layer of that rule, for as long as the rule itself holds. */
#pragma once

#include "layer.h"

/* What the user and the program have given. Later layers win. */
typedef struct {
    const Layer *layers;
    int count;
    const Log *log;
} Layers;

/* The layer whose value of `setting` holds, or NULL. */
const Layer *layers_winner(Layers layers, const Setting *setting);

/* As layer_blame, for that layer if there is one. Always false. */
bool layers_blame(Layers layers, const Setting *setting, Error *error);

/* Copies the values of `inherited`, which may be NULL, and then those of the layers into `provisional`,
 * which must hold the defaults. The pattern and the lists of cells are copied as pointers, and still
 * belong to the layers. */
bool provisional_merge(Provisional *provisional, const Layer *inherited, Layers layers, Error *error);

/* Refuses settings that do not suit each other, such as a rule with a count above the number of
 * neighbours, or a flipped cell outside the universe. */
bool provisional_check(const Provisional *provisional, Layers layers, Error *error);

/* Turns universe.birth_N and universe.survival_N into the universe's chances. A chance of 0 or 1 changes
 * the rule instead. Call this once, after the merge. */
bool provisional_apply_cases(Provisional *provisional, Layers layers, Error *error);
