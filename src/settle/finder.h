/* The finder, which watches a running universe for the first generation whose state recurs, and for the least
 * period. Calls are collective unless they say otherwise. */
#pragma once

#include "cycle.h"
#include "engine/finder_calls.h"

/* Makes a finder that begins at the subdomain's generation. The subdomain, and the plan's context and log,
 * must outlive it. Returns NULL on failure. */
Finder *finder_create(Subdomain *own, const FinderPlan *plan, Error *error);
void finder_free(Finder *finder);

/* Not collective: whether it has work to do before the run may go on. */
bool finder_is_busy(const Finder *finder);

/* Puts the present back in the block. "The present" is the state that the run has reached, and the finder's
 * work may have left the block in another generation. */
void finder_return_to_present(Finder *finder);

/* Not collective. Returns how the universe has settled. The result is all zeros until the run should end. */
Settled finder_result(const Finder *finder);

/* Not collective. Returns whether a run with a later last generation would go on. A run goes on to the end of
 * the epoch even if the cycle is known, so that where it ends does not depend on how it was cut into jobs. */
bool finder_is_unfinished(const Finder *finder);

/* Returns what a checkpoint should save of the finder, which is valid until the finder's next call. It also
 * puts the present back in the block. */
FinderRecord finder_record(Finder *finder);

/* Not collective. Returns a record of these sizes whose memory is the finder's own, for a checkpoint to be
 * loaded into. The record has no copies if a finder with this plan cannot have written such a record. Only
 * rank 0 needs to load the numbers. */
FinderRecord finder_record_to_load(Finder *finder, int64_t copy_count, int64_t number_count);

/* Continues from the record that was loaded, if it suits the plan. Otherwise the finder begins afresh at the
 * present generation. */
void finder_resume(Finder *finder, const FinderRecord *record);
