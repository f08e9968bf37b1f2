/* Watches a running universe for the first generation whose state recurs, and its least period. Calls are
 * collective unless they say otherwise. */
#pragma once

#include "cycle.h"
#include "engine/search_calls.h"

/* Begins at the subdomain's generation. That, the context and the log must outlive it. NULL on failure. */
Search *search_create(Subdomain *own, const SearchPlan *plan, Error *error);
void search_free(Search *search);

/* Not collective: whether it has work to do before the run may go on. */
bool search_is_busy(const Search *search);

/* Puts the present back in the block, which the search's work may have left in another generation. */
void search_return_to_present(Search *search);

/* Not collective. The period is 0 until the run should end. */
Settled search_result(const Search *search);

/* Not collective: whether a run with a later last generation would go on. It does so even if the cycle is
 * known, up to the end of the window, so that where a run ends does not depend on how it was cut into jobs.
 */
bool search_is_unfinished(const Search *search);

/* To be saved, and valid until the next call. It returns to the present. */
SearchRecord search_record(Search *search);

/* Not collective: room to load a record of these sizes into a new search. It has no copies if a search with
 * this plan cannot have written such a record. Only rank 0 needs the numbers. */
SearchRecord search_room(Search *search, int64_t copy_count, int64_t number_count);

/* Goes on from what was loaded there, if it suits the plan, and else from the present generation. */
void search_resume(Search *search, const SearchRecord *record);
