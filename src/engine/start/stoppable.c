#include "stoppable.h"

#include <stddef.h>

static _Thread_local bool (*poll_function)(void *context);
static _Thread_local void *poll_context;

void setup_set_poll(bool (*poll)(void *context), void *context)
{
    poll_function = poll;
    poll_context = context;
}

bool setup_poll(Team *team)
{
    return poll_function && team_any(team, poll_function(poll_context));
}

bool setup_was_stopped(Error *error)
{
    error_set(error, LIFE_INTERRUPTED, "the set-up was stopped");
    return false;
}

/* Each meeting begins with the question whether any rank is still working. */
static bool meet_while_working(void *team)
{
    return team_any(team, true) && setup_poll(team);
}

void stoppable_begin(Stoppable *work, Team *team)
{
    *work = (Stoppable){.team = team};
    if (poll_function)
        cancellation_begin(&work->cancellation, meet_while_working, team);
}

bool stoppable_end(Stoppable *work, bool ok, Error *error)
{
    cancellation_end();
    bool is_stopped = work->cancellation.is_cancelled;
    while (poll_function && !is_stopped && team_any(work->team, false))
        is_stopped = setup_poll(work->team);
    return is_stopped ? setup_was_stopped(error) : team_agree(work->team, ok, error);
}
