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

/* Lays `inherited`, which may be NULL, and then the layers over a draft that holds the defaults. It only
 * copies fields, so the draft's pattern and flips belong to the layers. */
bool draft_merge(Draft *draft, const Layer *inherited, Layers layers, Error *error);

/* Checks what no value can show alone: the rule against the neighbours, the flips against the size. */
bool draft_check(const Draft *draft, Layers layers, Error *error);

/* After the merge, once: turns universe.birth_N and survival_N into the universe's chance and rule. */
bool draft_apply_cases(Draft *draft, Layers layers, Error *error);
