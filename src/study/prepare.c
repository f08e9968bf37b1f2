/* Prepares a study's job: checks the request against the output directory, and finds the missing members.
 * Rank 0 reads and decides, and tells the other ranks. */
#include "parts.h"

#include "job/binding.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static bool check_suits_study(const Settings *preview, Error *error)
{
    if (!*preview->output.directory)
        return refuse(error, "a study's results are its files; give an output.directory other than none");
    if (settings_use_hashlife(preview))
        return refuse(error, "run.kernel = hashlife leaps over generations, and a study needs every one; use "
                             "run.kernel = auto");
    if (strcmp(preview->display.mode, "none") != 0)
        return refuse(error,
                      "a study cannot be watched; leave out display.mode, or run one member by itself");
    return preview->run.restart != RESTART_FILE ||
           refuse(error,
                  "a study goes on from its own directory; give --restart without a file. To start every "
                  "member from a state, give that as start.pattern");
}

/* Opens the output directory, and decides whether its study is continued. If not, whatever the directory
 * holds needs --overwrite, and is marked for removal. */
static bool look_at_directory(Study *study, const Settings *preview, Error *error)
{
    Directory *directory = &study->directory;
    Decisions *decided = &study->decided;
    TRY(directory_open(directory, preview->output.directory, !study->program->options.check, study->log,
                       error));
    study->path = path_join(preview->output.directory, STUDY_NAME);
    bool has_members =
        directory_has(directory, NAME_MEMBER_CHECKPOINT) || directory_has(directory, NAME_MEMBER_RUN);
    decided->is_continued = directory->holds_study && preview->run.restart == RESTART_LATEST;
    decided->has_member_files = decided->is_continued && has_members;
    if (decided->is_continued)
        return true;
    if (!study->program->options.overwrite &&
        (directory->holds_run || has_members || directory_has(directory, NAME_STUDY) ||
         directory_has(directory, NAME_STUDY_COPY)))
        return refuse(error, "%s already holds %s with --overwrite, or choose another output.directory",
                      preview->output.directory,
                      directory->holds_study ? "a study. Continue it with --restart, replace it"
                      : directory->holds_run ? "a run. Replace it"
                                             : "files with a study's names. Replace them");
    directory_mark_all_obsolete(directory);
    return true;
}

/* Reads the header of a study's file, and a search's totals. A failure leaves both empty. */
static bool read_file(Study *study, const char *path, StudyHeader *earlier, Error *error)
{
    if (study_header_read(path, earlier, error) &&
        (!earlier->provenance.has_tally || totals_read(path, earlier->members, &study->tally, error)))
        return true;
    study_header_free(earlier);
    tally_free(&study->tally);
    return false;
}

/* Reads the study that is continued. A search whose study.h5 cannot be read goes on from the file's copy. */
static bool read_earlier(Study *study, Request *request, StudyHeader *earlier, Error *error)
{
    Path copy = path_join(study->directory.path.text, STUDY_COPY_NAME);
    if (!read_file(study, study->path.text, earlier, error)) {
        if (!read_file(study, copy.text, earlier, &(Error){0})) {
            error_set(error, error->status, "%s. Nothing was changed", error->message);
            return false;
        }
        log_warning(study->log, "%s. The search goes on from %s", error->message, copy.text);
        study->decided.has_lost_totals = true;
    }
    return request_continue_study(request, earlier->provenance.config, study->path.text, error);
}

static bool change_limit_of_totals(Study *study, const Survey *survey, Error *error)
{
    NewLimit limit = {.before = study->decided.old_limit,
                      .after = study->settings.run.generations,
                      .counts_unsettled = study->settings.study.census && survey->has_edges,
                      .may_discard = study->program->options.overwrite};
    int64_t done = spans_total(&study->tally.done);
    if (limit.before != limit.after && !tally_change_limit(&study->tally, &study->header, limit, error)) {
        error_prefix(error, "%s cannot keep its totals with this run.generations: ", study->path.text);
        return error->status == STATUS_BAD_INPUT && refuse(error,
                                                           "%s. Keep the limit, or add --overwrite to count "
                                                           "those combinations again from their first seed",
                                                           error->message);
    }
    int64_t redone = done - spans_total(&study->tally.done);
    if (redone)
        log_note(study->log,
                 "Note: with the new run.generations, %" PRId64 " of the %" PRId64
                 " counted members will be computed again.",
                 redone, done);
    return true;
}

/* Takes the size of the groups from the settings. It comes before the survey, which checks each member on as
 * many ranks as the member may get. */
static bool read_groups(Study *study, const Settings *preview, Error *error)
{
    Groups *groups = &study->groups;
    *groups = (Groups){study->program->options.check_ranks ? study->program->options.check_ranks
                                                           : study->team->size,
                       preview->study.ranks_per_member};
    bool has_size = groups->ranks_per_member == AUTOMATIC && preview->run.grid_rows != AUTOMATIC;
    if (has_size)
        groups->ranks_per_member = preview->run.grid_rows * preview->run.grid_columns;
    return groups->ranks_per_member <= groups->ranks ||
           refuse(error,
                  "%s gives a member %" PRId64 " ranks, but the job has %" PRId64 ". Lower it, or use auto",
                  has_size ? "run.grid" : "study.ranks_per_member", groups->ranks_per_member, groups->ranks);
}

/* On rank 0. Makes the decisions and the header. Members take checkpoints more often than a lone run by
 * default, because a kill loses the work of all running members. */
static bool decide(Study *study, Request *request, StudyHeader *earlier, Survey *survey, Error *error)
{
    Decisions *decided = &study->decided;
    TRY(request_set_default(request, "output.checkpoint_every=1m", error));
    TRY(check_suits_study(request_preview(request), error));
    TRY(look_at_directory(study, request_preview(request), error));
    TRY(!decided->is_continued || read_earlier(study, request, earlier, error));
    TRY(read_groups(study, request_preview(request), error));
    TRY(study_make_header(study, request, decided->is_continued ? earlier : NULL, survey, error));
    study->settings = survey->first;
    study->settings.start = (StartSettings){0};
    TRY(change_limit_of_totals(study, survey, error));
    return !decided->is_continued ||
           directory_check_new_members(&study->directory, earlier->members, study->header.members, error);
}

static bool share_decisions(Study *study, Error *error)
{
    team_broadcast(study->team, &study->decided, sizeof study->decided);
    start_share_settings(study->team, &study->settings);
    study->path = path_join(study_directory(study), STUDY_NAME);
    launch_limit_stalls(&study->program->launch, study->settings.run.stall_limit);
    return study_header_share(study->team, &study->header, error);
}

/* Checks a limit that replaces run.generations = forever, which is the way out for members that never settle.
 * The limit must lie after the end of every finished member, so that their results stay right. An unfinished
 * member starts again if its checkpoint lies in the new last tenth. */
static bool check_new_limit(const Study *study, Error *error)
{
    static const int64_t HIGHEST = 100000000;
    int64_t limit = study->settings.run.generations, lowest = study->contents.last_generation + 1;
    return limit >= study->decided.old_limit || (limit >= lowest && limit <= HIGHEST) ||
           refuse(error,
                  "%s has run.generations = forever. It can take a limit from %" PRId64 " to %" PRId64
                  ", which leaves its finished members as they are",
                  study->path.text, lowest, HIGHEST);
}

static bool scan_members(Study *study, Error *error)
{
    TRY(!study->decided.earlier_members ||
        study_file_scan(study->team, study->path.text, &study->header, &study->contents, error));
    return check_new_limit(study, error);
}

/* Collective. Finds the missing members, and sets `has_work`. A study that has all its members still has work
 * if it lacks its summary. */
static bool find_work(Study *study, Error *error)
{
    Team *team = study->team;
    StudyContents *contents = &study->contents;
    int64_t members = study->header.members;
    Summary summary = {0};
    bool is_search = study->header.provenance.has_tally;
    TRY(is_search ? totals_share(study, error) : scan_members(study, error));
    bool must_write = contents->done < members || study->decided.has_lost_totals ||
                      (is_search && study->decided.old_limit != study->settings.run.generations);
    TRY(team_root_does(team, must_write || summary_read(study_directory(study), &summary, error), error));
    team_broadcast(team, &summary, sizeof summary);
    study->has_work = !study->program->options.check && !summary.is_complete;
    if (contents->corrupt)
        log_warning(study->log, "%s has %" PRId64 " corrupt member%s, which will be computed again",
                    study->path.text, contents->corrupt, plural(contents->corrupt));
    if (contents->outdated)
        log_note(study->log,
                 "Note: %" PRId64 " member%s of an earlier release will be computed again, since this one "
                 "may find other endings or objects.",
                 contents->outdated, plural(contents->outdated));
    if (summary.is_complete)
        log_note(study->log, "The study in %s has all its %" PRId64 " members: nothing is left to compute.",
                 study_directory(study), members);
    return true;
}

/* On rank 0. Marks the old summary for removal, and the checkpoints of finished members. A kill may have come
 * before those were removed. */
static void mark_leftovers(Study *study)
{
    for (Entry *entry = study->directory.entries; entry < directory_entries_end(&study->directory); entry++) {
        Name name = entry->name;
        entry->is_obsolete |= name.kind == NAME_SUMMARY ||
                              (name.kind == NAME_MEMBER_CHECKPOINT && name.number < study->header.members &&
                               spans_have(&study->contents.members, (uint64_t)name.number));
    }
}

/* On rank 0: fails if the disk cannot hold study.h5. With --check, it only warns. It also warns if the
 * members' checkpoints may not fit. A running member has one checkpoint while it writes the next, and every
 * kept run is taken to be of the largest size. */
static bool check_room(Study *study, const Plan *largest, Error *error)
{
    int64_t running = study_busy_groups(study), room, obsolete, needed = 0;
    int64_t checkpoints =
        running + (study->settings.study.keep_runs ? study_missing_members(study) : running);
    if (settings_write_checkpoints(&study->settings))
        study->member_bytes = saturating_multiply(checkpoints, plan_checkpoint_bytes(largest));
    if (study->decided.needs_new_file)
        needed =
            saturating_add(study_file_bytes(&study->header), provenance_bytes(&study->header.provenance));
    if (study->header.provenance.has_tally)
        needed *= 2; /* a search also keeps a copy of the file */
    mark_leftovers(study);
    TRY(directory_room(&study->directory, &room, &obsolete, error));
    study->must_clear_first = needed > room;
    room = saturating_add(room, obsolete);
    if (needed <= room && study->member_bytes > room - needed)
        log_warning(study->log,
                    "the members' checkpoints may need %s, and %s has %s free for them. The study will stop "
                    "when room runs out",
                    bytes_text(study->member_bytes).text, study_directory(study),
                    bytes_text(room - needed).text);
    if (needed <= room)
        return true;
    error_set(error, STATUS_FAILED,
              "%s has %s free, and %s needs %s: %s. Make room, or choose another output.directory",
              study_directory(study), bytes_text(room).text, STUDY_NAME, bytes_text(needed).text,
              strerror(ENOSPC));
    if (study->program->options.check)
        log_warning(study->log, "%s", error->message);
    return study->program->options.check;
}

static bool prepare(Study *study, Request *request, StudyHeader *earlier, Survey *survey, Error *error)
{
    Team *team = study->team;
    TRY(team_root_does(team, decide(study, request, earlier, survey, error), error));
    TRY(share_decisions(study, error));
    TRY(find_work(study, error));
    if (!study->has_work && !study->program->options.check)
        return true;
    Plan plan;
    TRY(study_choose_groups(study, survey, &plan, error));
    study->totals = (StudyOutcome){.members = study->header.members,
                                   .done = study->contents.done,
                                   .ranks = study->groups.ranks,
                                   .ranks_per_member = study->groups.ranks_per_member,
                                   .kernel = team_is_root(team) ? backend_name(plan.backend) : NULL};
    TRY(team_root_does(team, check_room(study, &plan, error), error));
    Excerpt binding = binding_describe(team);
    return team_root_does(team, study_report_opening(study, &plan, binding.text, error), error);
}

bool study_prepare(Study *study, Request *request, Error *error)
{
    Survey survey = {0};
    StudyHeader earlier = {0};
    bool ok = prepare(study, request, &earlier, &survey, error);
    study_header_free(&earlier);
    settings_free(&survey.first);
    return ok;
}
