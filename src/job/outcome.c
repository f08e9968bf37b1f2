/* The names of the reasons to stop, and a job's rate. */
#include "outcome.h"

#include <signal.h>

bool stop_is_complete(Stop stop)
{
    return stop.reason > STOP_FILE;
}

const char *stop_name(Stop stop)
{
    static const char *const names[] = {
        [STOP_WALLTIME] = "walltime", [STOP_SIGNAL] = "signal",           [STOP_FILE] = "stop_file",
        [STOP_VIEWER] = "viewer",     [STOP_GENERATIONS] = "generations", [STOP_STEADY] = "steady",
        [STOP_SETTLED] = "settled",   [STOP_GROWING] = "growing",         [STOP_OUTGROWN] = "outgrown",
        [STOP_MEMBERS] = "members"};
    return names[stop.reason];
}

const char *stop_signal_name(Stop stop)
{
    return stop.signal == SIGUSR1 ? "USR1" : stop.signal == SIGTERM ? "TERM" : "INT";
}

ShortText stop_text(Stop stop)
{
    return stop.reason == STOP_SIGNAL ? short_text("%s %s", stop_name(stop), stop_signal_name(stop))
                                      : short_text("%s", stop_name(stop));
}

double outcome_rate(const Outcome *outcome, const Plan *plan)
{
    double updates = (double)plan->box.rows * (double)plan->box.columns *
                     (double)(outcome->generation - outcome->first_generation);
    return outcome->seconds.evolve > 0 ? updates / outcome->seconds.evolve : 0;
}
