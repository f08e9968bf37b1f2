/* The start and the end of a study's log. */
#include "parts.h"

#include "base/version.h"

#include <inttypes.h>

static void report_lists(const Study *study)
{
    const Lists *lists = &study->header.lists;
    log_note(study->log, "study     %" PRId64 " member%s, of which %" PRId64 " to compute%s",
             study->header.members, plural(study->header.members), study_missing_members(study),
             study->settings.study.census ? ", each with a census" : "");
    for (const List *list = lists->items; list < lists->items + lists->count; list++) {
        bool is_long = list->count > 2;
        log_note(study->log, "list      %s = %s%s%s, %" PRId64 " value%s%s%s", list_setting(list)->name,
                 excerpt(list_value(list, 0)).text,
                 is_long           ? " | ... | "
                 : list->count > 1 ? " | "
                                   : "",
                 list->count > 1 ? excerpt(list_value(list, list->count - 1)).text : "", list->count,
                 plural(list->count), list_leads(list) ? "" : ", together with ",
                 list_leads(list) ? "" : list_setting(list - list->leader_distance)->name);
    }
}

bool study_report_opening(const Study *study, const Plan *plan, const char *binding, Error *error)
{
    const Log *log = study->log;
    Groups groups = study->groups;
    int64_t working = groups_working(groups), idle = groups.ranks % groups.ranks_per_member;
    log_note(log, "life-mpi  %s", SOFTWARE_VERSION);
    report_lists(study);
    log_note(log, "groups    %" PRId64 " of %" PRId64 " rank%s", working, groups.ranks_per_member,
             plural(groups.ranks_per_member));
    if (!study->program->options.check_ranks)
        log_note(log, "binding   %s", binding);
    log_note(log, "kernel    %s", backend_name(plan->backend));
    log_note(log, "memory    up to %s per rank", bytes_text(plan_bytes_per_rank(plan)).text);
    log_note(log, "output    %s", study_directory(study));
    log_note(log, "disk      %s for %s, and up to %s for checkpoints%s",
             bytes_text(study_file_bytes(&study->header)).text, STUDY_NAME,
             bytes_text(study->member_bytes).text,
             study->settings.study.keep_runs ? ", besides each kept run's statistics and snapshots" : "");
    if (idle)
        log_note(log, "Note: %" PRId64 " of the %" PRId64 " ranks %s left over, and idle.", idle,
                 groups.ranks, idle == 1 ? "is" : "are");
    if (study->settings.output.snapshot_every != NEVER && !study->settings.study.keep_runs)
        log_warning(log, "output.snapshot_every has no effect in a study without study.keep_runs");
    if (!study->program->options.check || study->program->options.quiet)
        return true;
    log_note(log, "The settings are valid. Nothing was written.");
    return print_whole(error, "\n%s", study->header.provenance.config);
}

void study_report_closing(const Study *study)
{
    const StudyOutcome *totals = &study->totals;
    Stop stop = study->outcome.stop;
    double seconds = study->outcome.seconds.evolve;
    if (stop_is_complete(stop))
        log_note(study->log, "Finished: %s has all %" PRId64 " member%s.", study->path.text, totals->members,
                 plural(totals->members));
    else
        log_note(study->log,
                 "Stopped by %s with %" PRId64 " of %" PRId64 " members. Continue with --restart.",
                 stop_text(stop).text, totals->done, totals->members);
    log_note(study->log, "%" PRId64 " member%s in %.3f s: %.3g members and %.3g cell updates per second.",
             totals->computed, plural(totals->computed), seconds, (double)totals->computed / seconds,
             totals->updates / seconds);
    if (study->settings.study.census)
        log_note(study->log, "%" PRId64 " objects counted: %.3g per second.", totals->objects,
                 (double)totals->objects / seconds);
}
