/* This file has four parts: finding the state, finding out which run the directory's files belong to,
 * deciding what happens to those files, and checking the old checkpoints. */
#include "origin.h"

#include "job/lineage.h"
#include "job/summary.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *directory_of(const Origin *origin)
{
    return origin->job->settings->output.directory;
}

static RestartKind restart_of(const Origin *origin)
{
    return origin->job->settings->run.restart;
}

/* ---- Finding the state ---- */

bool origin_open_directory(Origin *origin, const Settings *settings, bool claims, Error *error)
{
    const char *path = settings->output.directory;
    origin->completed_at = -1;
    TRY(!*path || directory_open(origin->directory, path, claims, origin->job->log, error));
    if (settings->run.restart == RESTART_NO || !origin->directory->holds_run)
        return true;
    Summary summary;
    TRY(summary_read(path, &summary, error));
    origin->completed_at = summary.is_complete ? summary.generation : -1;
    return true;
}

/* Collective. The generation of the checkpoint at `index`, where 0 is the newest, or -1 if there are no
 * more. */
static int64_t checkpoint_at(const Origin *origin, int64_t index)
{
    int64_t generation = directory_number_at(origin->directory, NAME_CHECKPOINT, index);
    team_broadcast(origin->job->team, &generation, sizeof generation);
    return generation;
}

bool origin_pass_over(Origin *origin, const Error *error)
{
    Verdict verdict = origin->header.verdict;
    if (!origin->has_state || restart_of(origin) != RESTART_LATEST ||
        (verdict != FILE_CORRUPT && verdict != FILE_FOREIGN))
        return false;
    log_warning(origin->job->log, "%s. It is passed over", error->message);
    state_header_free(&origin->header);
    origin->header = (StateHeader){0};
    origin->passed_over++;
    return true;
}

/* --restart has found no checkpoint to go on from. This refuses to start at generation 0 if the directory has
 * corrupt checkpoints, snapshots or a finished run. */
static bool check_may_start_again(const Origin *origin, Error *error)
{
    const char *path = directory_of(origin);
    int64_t snapshot = directory_newest(origin->directory, NAME_SNAPSHOT);
    static const char again[] = "again with --overwrite, or choose another output.directory";
    if (snapshot > 0)
        error_set(error, STATUS_BAD_INPUT, "Continue with --restart=%s, start %s",
                  state_path(path, NAME_SNAPSHOT, snapshot).text, again);
    else
        error_set(error, STATUS_BAD_INPUT, "Start %s", again);
    if (directory_has(origin->directory, NAME_CHECKPOINT))
        return fail(error, "every checkpoint in %s is corrupt, and nothing was changed. %s", path,
                    error->message);
    return (snapshot <= 0 && origin->completed_at < 0) ||
           refuse(error, "%s has no checkpoint, and starting at generation 0 would lose its %s. %s", path,
                  snapshot > 0 ? "snapshots" : "finished run", error->message);
}

static bool check_directory(const Origin *origin, Error *error)
{
    const char *path = directory_of(origin);
    bool overwrite = origin->overwrite;
    if (origin->directory->holds_study &&
        (!overwrite || (origin->has_state && directory_owns_state(path, origin->path.text))))
        return refuse(error, "%s holds a study. Choose another output.directory%s", path,
                      overwrite ? "" : ", continue the study with --restart, or replace it with --overwrite");
    if (origin->has_state || overwrite)
        return true;
    if (restart_of(origin) != RESTART_NO)
        return check_may_start_again(origin, error);
    return !origin->directory->holds_run ||
           refuse(error,
                  "%s already holds a run. Continue it with --restart, replace it with --overwrite, or "
                  "choose another output.directory",
                  path);
}

bool origin_find(Origin *origin, Error *error)
{
    Team *team = origin->job->team;
    const RunSettings *run = &origin->job->settings->run;
    int64_t generation = run->restart == RESTART_LATEST ? checkpoint_at(origin, origin->passed_over) : -1;
    origin->has_state = run->restart == RESTART_FILE || generation >= 0;
    if (origin->has_state) {
        origin->path = generation < 0 ? path_with_suffix(run->restart_file, "")
                                      : state_path(directory_of(origin), NAME_CHECKPOINT, generation);
        TRY(state_share_header(team, origin->path.text, &origin->header, error));
    }
    return team_root_does(team, check_directory(origin, error), error);
}

/* ---- Which run the directory's files belong to (their lineage), on rank 0 ---- */

/* As lineage_of, but it frees `recorded`. */
static bool lineage_of_and_free(const Origin *origin, Provenance recorded, Lineage *lineage, Error *error)
{
    bool ok = lineage_of(&recorded, origin->job, lineage, error);
    provenance_free(&recorded);
    return ok;
}

/* Reads the provenance of statistics.h5, whose config is NULL if the file is missing or corrupt. It fails if
 * the file cannot be read, and with `refuses_newer` also if a later release wrote it. */
static bool read_statistics(const Origin *origin, bool refuses_newer, Provenance *recorded, Error *error)
{
    Verdict verdict = statistics_read_provenance(directory_of(origin), recorded, error);
    if (verdict != FILE_UNREADABLE && !(refuses_newer && verdict == FILE_TOO_NEW))
        return true;
    provenance_free(recorded);
    return false;
}

/* Reads used.ini as a provenance. That file says nothing of the pattern's cells, so they are taken to be the
 * job's. */
static bool read_used_ini(const Origin *origin, Provenance *recorded, Error *error)
{
    enum { MOST_BYTES = 1 << 26 };
    *recorded = (Provenance){.pattern_digest = origin->job->pattern->digest};
    return file_read_text_if_any(path_join(directory_of(origin), SETTINGS_NAME).text, MOST_BYTES,
                                 &recorded->config, error);
}

static bool lineage_of_statistics(const Origin *origin, Lineage *lineage, Error *error)
{
    Provenance recorded;
    return read_statistics(origin, true, &recorded, error) &&
           lineage_of_and_free(origin, recorded, lineage, error);
}

/* Judges the directory by its first state that has a sound header and is not the job's origin. If there is
 * none, it judges by used.ini. */
static bool lineage_of_other_files(const Origin *origin, Lineage *lineage, Error *error)
{
    const Directory *directory = origin->directory;
    for (const Entry *entry = directory->entries; entry != directory_entries_end(directory); entry++) {
        if (!name_is_state(entry->name))
            continue;
        Path path = name_path(directory->path.text, entry->name);
        bool is_origin;
        TRY(files_compare(path.text, origin->path.text, &is_origin, error));
        if (is_origin)
            continue;
        StateHeader header;
        if (state_read_header(path.text, &header, error))
            return lineage_of_and_free(origin, header.provenance, lineage, error);
        TRY(header.verdict != FILE_UNREADABLE);
    }
    Provenance used;
    return read_used_ini(origin, &used, error) && lineage_of_and_free(origin, used, lineage, error);
}

bool origin_check_is_own(const Origin *origin, Error *error)
{
    Lineage lineage = LINEAGE_UNKNOWN;
    if (origin->has_state)
        TRY(lineage_of(&origin->header.provenance, origin->job, &lineage, error));
    else if (origin->directory->holds_run)
        TRY(lineage_of_other_files(origin, &lineage, error));
    return lineage != LINEAGE_OTHER_RUN ||
           refuse(error, "%s holds another run. Move it away", directory_of(origin));
}

/* As lineage_read_settings, but it frees `recorded`. */
static bool settings_of(Provenance recorded, Settings *settings, bool *is_known, Error *error)
{
    bool ok = lineage_read_settings(recorded.config, settings, is_known, error);
    provenance_free(&recorded);
    return ok;
}

bool origin_take_last_goal(const Origin *origin, Settings *stored, Error *error)
{
    Provenance used;
    Settings last;
    bool is_known;
    TRY(read_used_ini(origin, &used, error));
    TRY(settings_of(used, &last, &is_known, error));
    if (!is_known)
        return true;
    if (!settings_first_difference(&last, stored)) {
        stored->run.generations = last.run.generations;
        stored->run.stop_when_settled = last.run.stop_when_settled;
        stored->run.max_period = last.run.max_period;
    }
    settings_free(&last);
    return true;
}

/* ---- Deciding, on rank 0 ---- */

/* Refuses a --restart without a checkpoint if its settings differ from those of the directory's run. No
 * checkpoint supplies the settings then, so a bare --restart would replace the run with a run that has the
 * default settings. The seed may differ, because start.seed = random gives a new one each time. A job that
 * was stopped in its set-up has left no statistics, so used.ini serves in their place. */
static bool check_starts_same_run(const Origin *origin, Error *error)
{
    Provenance earlier;
    Settings recorded;
    bool is_known;
    TRY(directory_has(origin->directory, NAME_STATISTICS) ? read_statistics(origin, false, &earlier, error)
                                                          : read_used_ini(origin, &earlier, error));
    TRY(settings_of(earlier, &recorded, &is_known, error));
    if (!is_known)
        return true;
    recorded.start.seed = origin->job->settings->start.seed;
    const char *differing = settings_first_difference(&recorded, origin->job->settings);
    settings_free(&recorded);
    return !differing ||
           refuse(
               error,
               "%s has no checkpoint to take the settings from, and its run has another %s. Give %s as the "
               "config file to start that run again, replace it with --overwrite, or choose another "
               "output.directory",
               directory_of(origin), differing, path_join(directory_of(origin), SETTINGS_NAME).text);
}

/* Marks the summary and the states after `generation` for removal. With -1, it marks the other files of the
 * run too. A study's files are marked if the directory holds a study. The state that the job starts from is
 * spared. */
static bool mark_obsolete_after(const Origin *origin, int64_t generation, Error *error)
{
    const Directory *directory = origin->directory;
    for (Entry *entry = directory->entries; entry != directory_entries_end(directory); entry++) {
        Name name = entry->name;
        bool is_of_study = name_is_member(name) || name_is_study(name), is_origin = false;
        bool goes =
            is_of_study ? directory->holds_study : name.kind == NAME_SUMMARY || name.number > generation;
        if (goes && origin->has_state && name_is_state(name))
            TRY(files_compare(name_path(directory->path.text, name).text, origin->path.text, &is_origin,
                              error));
        entry->is_obsolete = name.is_draft ? entry->is_obsolete : goes && !is_origin;
    }
    return true;
}

/* For --restart=FILE. Replacing another run, or dropping later states of the same run, needs --overwrite. */
static bool decide_for_named_state(Origin *origin, Lineage lineage, Error *error)
{
    const char *path = directory_of(origin);
    TRY(lineage != LINEAGE_UNKNOWN || lineage_of_other_files(origin, &lineage, error));
    if (lineage == LINEAGE_OTHER_RUN || origin->directory->holds_study) {
        if (!origin->overwrite)
            return refuse(error,
                          "%s belongs to another run than the one in %s. Choose a fresh output.directory, "
                          "or replace that run with --overwrite",
                          origin->path.text, path);
        origin->decided.statistics = STATISTICS_NEW;
        return mark_obsolete_after(origin, -1, error);
    }
    int64_t newest = max64(directory_newest(origin->directory, NAME_CHECKPOINT),
                           directory_newest(origin->directory, NAME_SNAPSHOT));
    if (newest > origin->header.generation && !origin->overwrite)
        return refuse(error,
                      "%s has states up to generation %" PRId64 ", later than %s. Branch into a fresh "
                      "output.directory, or go back with --overwrite, which removes the later ones",
                      path, newest, origin->path.text);
    return max64(newest, origin->completed_at) <= origin->header.generation ||
           mark_obsolete_after(origin, origin->header.generation, error);
}

static bool decide_for_state(Origin *origin, Error *error)
{
    Lineage lineage;
    int64_t generation = origin->header.generation;
    TRY(lineage_of_statistics(origin, &lineage, error));
    TRY(files_compare(origin->path.text, state_path(directory_of(origin), NAME_CHECKPOINT, generation).text,
                      &origin->decided.is_own_checkpoint, error));
    origin->decided.statistics = STATISTICS_CONTINUED;
    if (restart_of(origin) == RESTART_FILE)
        TRY(decide_for_named_state(origin, lineage, error));
    else if (lineage == LINEAGE_OTHER_RUN)
        origin->decided.statistics = STATISTICS_FOREIGN;
    origin->decided.has_first_snapshot = origin->decided.statistics == STATISTICS_CONTINUED &&
                                         directory_find(origin->directory, NAME_SNAPSHOT, generation);
    return true;
}

/* The furthest generation that the run has reached. The last job may have finished beyond the newest good
 * checkpoint, as it does with checkpoint_every = never. If the present job ended before that generation, it
 * would drop the last job's statistics and summary. */
static int64_t generation_reached(const Origin *origin)
{
    bool is_continued =
        restart_of(origin) == RESTART_LATEST && origin->decided.statistics == STATISTICS_CONTINUED;
    return max64(origin->header.generation, is_continued ? origin->completed_at : -1);
}

/* Whether the job has nothing to do, because the run has already reached the end that the settings ask
 * for. */
static bool is_finished(const Origin *origin)
{
    const RunSettings *run = &origin->job->settings->run;
    /* A job that branches into a fresh directory must leave a run there, even if that run has only one
     * generation. */
    if (origin->decided.statistics == STATISTICS_NEW && *directory_of(origin))
        return false;
    if (generation_reached(origin) > run->generations)
        return true;
    /* A job that was killed or stopped in its last generation has yet to let the finder finish, trim the
     * statistics and write the summary. The same holds for a job that goes back to an earlier state, which
     * makes the summary obsolete. */
    bool lacks_ending = origin->completed_at < 0 || !directory_has(origin->directory, NAME_SUMMARY);
    if (origin->directory->holds_run && lacks_ending)
        return false;
    return settled_to_stop_at(origin->header.settled, run).period ||
           origin->header.generation == run->generations;
}

static bool decide(Origin *origin, Error *error)
{
    bool holds_run = origin->directory->holds_run;
    origin->decided.statistics = STATISTICS_NEW;
    origin->decided.is_own_checkpoint = origin->decided.has_first_snapshot = false;
    if (origin->has_state) {
        TRY(!holds_run || decide_for_state(origin, error));
    } else {
        TRY(!holds_run || origin->overwrite || check_starts_same_run(origin, error));
        TRY(mark_obsolete_after(origin, -1, error));
    }
    origin->decided.is_finished = origin->has_state && is_finished(origin);
    return true;
}

bool origin_decide(Origin *origin, Error *error)
{
    Job *job = origin->job;
    TRY(team_agree(job->team, job_describe(job, error), error));
    TRY(team_root_does(job->team, decide(origin, error), error));
    team_broadcast(job->team, &origin->decided, sizeof origin->decided);
    return true;
}

static void explain_end(const Origin *origin)
{
    const Log *log = origin->job->log;
    const RunSettings *run = &origin->job->settings->run;
    int64_t generation = origin->header.generation, reached = generation_reached(origin);
    Settled settled = settled_to_stop_at(origin->header.settled, run);
    if (reached > max64(generation, run->generations))
        log_note(log,
                 "The run in %s has already finished at generation %" PRId64
                 ", and run.generations is %" PRId64 ": nothing is left to compute.",
                 directory_of(origin), reached, run->generations);
    else if (settled.period)
        log_note(log,
                 "%s has already %s, at generation %" PRId64 " with period %" PRId64
                 ": nothing is left to compute.",
                 origin->path.text, settled.is_population_only ? "become steady" : "settled",
                 settled.generation, settled.period);
    else if (generation >= run->generations)
        log_note(log,
                 "%s is already at generation %" PRId64 ", and run.generations is %" PRId64
                 ": nothing is left to compute. To go on, raise run.generations.",
                 origin->path.text, generation, run->generations);
}

void origin_explain(const Origin *origin)
{
    const Log *log = origin->job->log;
    const char *path = directory_of(origin);
    bool is_latest = restart_of(origin) == RESTART_LATEST;
    if (is_latest && !origin->has_state)
        log_note(log, "There is no checkpoint%s%s, so the run starts at generation 0.", *path ? " in " : "",
                 path);
    if (!origin->has_state)
        return;
    if (is_latest && origin->overwrite)
        log_note(log,
                 "Note: there is a checkpoint to continue from, so --overwrite removes nothing. To start "
                 "again, add run.restart=no.");
    if (origin->decided.statistics == STATISTICS_FOREIGN)
        log_warning(log,
                    "%s belongs to another run than %s. It is set aside, and a new file starts at generation "
                    "%" PRId64,
                    path_join(path, STATISTICS_NAME).text, origin->path.text, origin->header.generation);
    explain_end(origin);
}

/* ---- Checking the old checkpoints ---- */

/* Collective. Finds out whether a checkpoint counts among those to keep, which it does if it is sound and
 * belongs to this run. It fails only if the file cannot be read. */
static bool check_is_keepable(const Origin *origin, int64_t generation, bool reads_cells, bool *counts,
                              Error *error)
{
    const Job *job = origin->job;
    Path path = state_path(directory_of(origin), NAME_CHECKPOINT, generation);
    StateHeader header;
    Lineage lineage = LINEAGE_SAME_RUN;
    bool is_sound = state_share_header(job->team, path.text, &header, error) &&
                    (!reads_cells || state_verify(job->team, path.text, &header, NULL, error));
    bool ok = is_sound
                  ? team_root_does(job->team, lineage_of(&header.provenance, job, &lineage, error), error)
                  : header.verdict != FILE_UNREADABLE;
    state_header_free(&header);
    TRY(ok);
    *counts = is_sound && !team_any(job->team, lineage != LINEAGE_SAME_RUN);
    if (is_sound && !*counts)
        error_set(error, STATUS_FAILED, "%s belongs to another run", path.text);
    if (!*counts)
        log_warning(job->log, "%s. It does not count among the checkpoints to keep", error->message);
    return true;
}

/* The job's first checkpoint will be one of those that are kept, so `kept` starts at 1. The old checkpoints
 * beyond output.checkpoint_keep will be removed anyway, so their cells are not read. */
bool origin_spare_checkpoints(Origin *origin, Error *error)
{
    const Settings *settings = origin->job->settings;
    bool prunes = settings_write_checkpoints(settings) && settings->output.checkpoint_keep != FOREVER;
    int64_t kept = 1;
    for (int64_t i = 0; prunes || i < origin->passed_over; i++) {
        int64_t generation = checkpoint_at(origin, i);
        if (generation < 0)
            break;
        bool counts = i >= origin->passed_over;
        bool is_origin = origin->decided.is_own_checkpoint && generation == origin->header.generation;
        if (counts && !is_origin)
            TRY(check_is_keepable(origin, generation, kept < settings->output.checkpoint_keep, &counts,
                                  error));
        kept += counts;
        if (!counts && team_is_root(origin->job->team))
            directory_find(origin->directory, NAME_CHECKPOINT, generation)->is_spared = true;
    }
    return true;
}
