/* A state that holds HashLife's tree in place of /cells. docs/reference/file-format.md defines it. The calls
 * in state.h pass such a state on to these, which are collective unless they say otherwise. */
#pragma once

#include "layout.h"

/* Whether this state is saved as a tree. */
bool tree_state_is_wanted(const LiveState *state);

bool tree_state_measure(const LiveState *state, int64_t *bytes, Error *error);

/* Writes the whole draft, syncs it and reads it back. In `sum`, only the population is set. */
bool tree_state_write(const FileDraft *draft, const LiveState *state, CellSum *sum, Error *error);

/* Not collective. Reads the state's box into the header. */
void tree_state_read_header(HdfFile *file, StateHeader *header);

/* As state_load. Without a cut, it only checks the tree. `sum` gets the tree's own sum, which is not that of
 * the cells. */
bool tree_state_load(Team *team, const char *path, StateHeader *header, const Decomposition *cut,
                     Block *block, CellSum *sum, Error *error);

/* Fills in the reader, the tree and the sum of `saved`, for a state whose header all ranks have. Each rank
 * keeps the whole tree. */
bool tree_state_open(Team *team, const char *path, StateHeader *header, SavedState *saved, Error *error);
