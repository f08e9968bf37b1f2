#include "engine/collect.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* One round of the tree. Of the ranks that still have a share, every second one sends it to the rank
 * `distance` before it. */
static bool merge_round(Team *team, int64_t distance, TextPacker pack, TextMerger merge, void *context,
                        Error *error)
{
    int64_t rank = team->rank;
    bool sends = rank % (2 * distance) == distance;
    bool receives = rank % (2 * distance) == 0 && rank + distance < team->size;
    char *text = sends ? pack(context, error) : NULL;
    int64_t bytes = text ? (int64_t)strlen(text) + 1 : 0;
    if (sends)
        team_send(team, &bytes, sizeof bytes, rank - distance);
    if (receives) {
        team_receive(team, &bytes, sizeof bytes, rank + distance);
        text = memory_allocate(bytes, 1, error);
    }
    bool ok = team_agree(team, text || !(sends || receives), error);
    if (ok && sends)
        team_send(team, text, bytes, rank - distance);
    if (ok && receives)
        team_receive(team, text, bytes, rank + distance);
    ok = ok && team_agree(team, !receives || merge(context, text, error), error);
    free(text);
    return ok;
}

/* Sends the whole from rank 0 to all ranks. Packing empties rank 0 too, so it merges like the others. */
static bool share_result(Team *team, TextPacker pack, TextMerger merge, void *context, Error *error)
{
    char *text = team_is_root(team) ? pack(context, error) : NULL;
    bool ok = team_root_does(team, text != NULL, error) && team_broadcast_text(team, &text, error) &&
              team_agree(team, merge(context, text, error), error);
    free(text);
    return ok;
}

bool collect_texts(Team *team, TextPacker pack, TextMerger merge, void *context, Error *error)
{
    for (int64_t distance = 1; distance < team->size; distance *= 2)
        TRY(merge_round(team, distance, pack, merge, context, error));
    return team->size == 1 || share_result(team, pack, merge, context, error);
}
