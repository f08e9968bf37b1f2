/* study.together names lists that vary in step: their first values form one choice, their second values
 * the next, and so on. Such lists are said to be tied. The first of them is the leader, and the others
 * follow it. A leader and its followers count as one list when the study forms its combinations. A list
 * that is not tied is its own leader. */
#pragma once

#include "list.h"

/* Ties the lists as the settings say. It refuses a tie that makes no sense, and any choice that comes twice.
 */
bool lists_tie(Lists *lists, const Settings *settings, Error *error);

static inline bool list_leads(const List *list)
{
    return !list->leader_distance;
}

/* The place of the list that leads the one in this place. */
static inline int64_t lists_leader(const Lists *lists, int64_t place)
{
    return place - lists->items[place].leader_distance;
}

bool lists_is_tied(const Lists *lists, int64_t place);

/* As list_put_first, for a leader and its followers. It does nothing if `earlier` does not have them all,
 * with one length. */
bool lists_put_first(Lists *lists, int64_t leader, const Lists *earlier, Error *error);

/* The names of a leader and its followers, such as "universe.birth_3 with universe.survival_2". */
Excerpt lists_tied_names(const Lists *lists, int64_t leader);
