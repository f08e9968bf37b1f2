/* Merges data of any size, such as a census, of which every rank has a share. The shares travel as text up a
 * binary tree to rank 0, in log2(ranks) rounds. The merged whole then goes back to all ranks. */
#pragma once

#include "engine/team.h"

/* Returns this rank's share as a text, which the caller frees, and empties the share. Returns NULL on
 * failure. */
typedef char *(*TextPacker)(void *context, Error *error);

/* Adds what a packed text describes to this rank's share. It may overwrite the text. */
typedef bool (*TextMerger)(void *context, char *text, Error *error);

/* Collective. Afterwards, every rank holds the merged whole in place of its share. */
bool collect_texts(Team *team, TextPacker pack, TextMerger merge, void *context, Error *error);
