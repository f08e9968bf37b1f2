/* Saves checkpoints and snapshots, and removes old checkpoints. Calls are collective. */
#pragma once

#include "origin.h"
#include "store/directory/claim.h"

typedef struct {
    Team *team;
    const OutputSettings *output;
    Claim *claim;
    const char *only_path;   /* without a directory: each checkpoint replaces the last under this name */
    StateList kept;          /* on rank 0, oldest first: the checkpoints that will be removed in their turn */
    int64_t last_checkpoint; /* its generation, or -1 */
    bool has_pruned;         /* on rank 0: the last checkpoint has replaced an older one */
    double seconds, slowest_write;
    int64_t summed_generation; /* the last state written, or -1, */
    CellSum sum;               /* and its sum */
} Archive;

/* With `prunes`, it verifies the older checkpoints that are to count among those kept. It changes nothing. */
bool archive_open(Archive *archive, Team *team, const OutputSettings *output, Claim *claim,
                  const Origin *origin, bool prunes, Error *error);

bool archive_save(Archive *archive, StateKind kind, const LiveState *state, Error *error);

void archive_close(Archive *archive);
