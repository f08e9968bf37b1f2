/* Watches a running universe for the first generation whose state recurs, and its least period. Calls are
 * collective unless they say otherwise. */
#pragma once

#include "cycle.h"
#include "engine/finder_calls.h"

/* Begins at the subdomain's generation. That, the context and the log must outlive it. NULL on failure. */
Finder *finder_create(Subdomain *own, const FinderPlan *plan, Error *error);
void finder_free(Finder *finder);

/* Not collective: whether it has work to do before the run may go on. */
bool finder_is_busy(const Finder *finder);

/* Puts the present back in the block, which the search's work may have left in another generation. */
void finder_return_to_present(Finder *finder);

/* Not collective. The period is 0 until the run should end. */
Settled finder_result(const Finder *finder);

/* Not collective: whether a run with a later last generation would go on. It does so even if the cycle is
 * known, up to the end of the window, so that where a run ends does not depend on how it was cut into jobs.
 */
bool finder_is_unfinished(const Finder *finder);

/* To be saved, and valid until the next call. It returns to the present. */
FinderRecord finder_record(Finder *finder);

/* Not collective: room to load a record of these sizes into a new search. It has no copies if a search with
 * this plan cannot have written such a record. Only rank 0 needs the numbers. */
FinderRecord finder_room(Finder *finder, int64_t copy_count, int64_t number_count);

/* Goes on from what was loaded there, if it suits the plan, and else from the present generation. */
void finder_resume(Finder *finder, const FinderRecord *record);
