/* From the request to a checked list of missing members. Rank 0 reads and decides, and tells the others. */
#include "study_parts.h"

#include "base/bits.h"
#include "base/memory.h"
#include "job/binding.h"

#include <inttypes.h>
#include <string.h>

static bool check_suits_study(const Settings *preview, Error *error)
{
    if (!*preview->output.directory)
        return refuse(error, "a study's results are its files; give an output.directory other than none");
    if (strcmp(preview->display.mode, "none") != 0)
        return refuse(error,
                      "a study cannot be watched; leave out display.mode, or run one member by itself");
    return preview->run.restart != RESTART_FILE ||
           refuse(error,
                  "a study goes on from its own directory; give --restart without a file. To start every "
                  "member from a state, give that as start.pattern");
}

static bool look_at_directory(Study *study, const Settings *preview, Error *error)
{
    const char *directory = preview->output.directory;
    FileStatus status;
    if (!directory_check_writable(directory, error) || !file_status(directory, &status, error) ||
        !(study->options.check || !status.exists ||
          (study->claim = claim_take(directory, study->log, error))) ||
        !directory_list(directory, &study->listing, error))
        return false;
    study->path = path_join(directory, STUDY_NAME);
    study->is_continued = study->listing.holds_study && preview->run.restart == RESTART_LATEST;
    study->has_member_files = study->is_continued && study->listing.members.count;
    const char *what = study->listing.holds_study ? "a study. Continue it with --restart, replace it"
                       : study->listing.holds_run ? "a run. Replace it"
                                                  : "files with a study's names. Replace them";
    return study->is_continued || !study_would_replace(&study->listing) || study->options.overwrite ||
           refuse(error, "%s already holds %s with --overwrite, or choose another output.directory",
                  directory, what);
}

static bool read_earlier(const Study *study, Request *request, StudyHeader *earlier, Error *error)
{
    if (study_header_read(study->path.text, earlier, error))
        return request_continue_study(request, earlier->provenance.config, study->path.text, error);
    error_set(error, error->status, "%s. Nothing was changed", error->message);
    return false;
}

/* Before the survey, for which a member has all the ranks that it may get. */
static bool read_groups(Study *study, const Settings *preview, Error *error)
{
    Groups *groups = &study->groups;
    *groups = (Groups){study->options.check_ranks ? study->options.check_ranks : study->team->size,
                       preview->study.ranks_per_member};
    bool has_grid = groups->ranks_per_member == AUTOMATIC && preview->run.grid_rows != AUTOMATIC;
    if (has_grid)
        groups->ranks_per_member = preview->run.grid_rows * preview->run.grid_columns;
    return groups->ranks_per_member <= groups->ranks ||
           refuse(error,
                  "%s gives a member %" PRId64 " ranks, but the job has %" PRId64 ". Lower it, or use auto",
                  has_grid ? "run.grid" : "study.ranks_per_member", groups->ranks_per_member, groups->ranks);
}

/* On rank 0. A kill loses what a member did since its last checkpoint, so those are more frequent than a
 * run's. */
static bool decide(Study *study, Request *request, Survey *survey, Error *error)
{
    study->options = *request_options(request);
    study->program->printer.is_dated = !study->options.check;
    StudyHeader earlier = {0};
    bool ok = request_set_default(request, "output.checkpoint_every=1m", error) &&
              check_suits_study(request_preview(request), error) &&
              look_at_directory(study, request_preview(request), error) &&
              (!study->is_continued || read_earlier(study, request, &earlier, error)) &&
              read_groups(study, request_preview(request), error) &&
              study_make_header(study, request, study->is_continued ? &earlier : NULL, survey, error);
    study_header_free(&earlier);
    study->settings = survey->first;
    study->settings.start = (StartSettings){0};
    return ok;
}

static bool share_decisions(Study *study, Error *error)
{
    Team *team = study->team;
    bool flags[] = {study->is_continued, study->needs_new_file, study->has_member_files};
    team_broadcast(team, flags, sizeof flags);
    study->is_continued = flags[0];
    study->needs_new_file = flags[1];
    study->has_member_files = flags[2];
    team_broadcast(team, &study->earlier_members, sizeof study->earlier_members);
    team_broadcast(team, &study->options, sizeof study->options);
    start_share_settings(team, &study->settings);
    study->path = path_join(study_directory(study), STUDY_NAME);
    study->program->printer.is_dated = !study->options.check;
    program_limit_stalls(study->program, study->settings.run.stall_limit);
    return study_header_share(team, &study->header, error);
}

/* On rank 0. A limit is the way out for members that never settle. It changes nothing for those that have
 * ended before it. One below the end of an endless grid also keeps the others' checkpoints from being taken
 * up, as their measures then have another length; those know nothing of the last tenth. */
static bool check_new_limit(const Study *study, Error *error)
{
    static const int64_t HIGHEST = 100000000;
    int64_t limit = study->settings.run.generations, lowest = study->contents.last_generation + 1;
    return !study->is_limited || (limit >= lowest && limit <= HIGHEST) ||
           refuse(error,
                  "%s has run.generations = forever. It can take a limit from %" PRId64 " to %" PRId64
                  ", which leaves its finished members as they are",
                  study->path.text, lowest, HIGHEST);
}

/* A study that has all its members may still lack its summary. */
static bool find_work(Study *study, Error *error)
{
    Team *team = study->team;
    StudyContents *contents = &study->contents;
    int64_t members = study->header.members;
    Summary summary = {0};
    if (study->is_continued
            ? !study_file_scan(team, study->path.text, &study->header, contents, error)
            : !team_agree(team, (contents->is_done = memory_allocate(words_for(members), 8, error)), error))
        return false;
    bool asks = team_is_root(team) && contents->done == members;
    if (!team_agree(team,
                    check_new_limit(study, error) &&
                        (!asks || summary_read(study_directory(study), &summary, error)),
                    error))
        return false;
    team_broadcast(team, &summary, sizeof summary);
    study->has_work = !study->options.check && !summary.is_complete;
    if (contents->damaged)
        log_warning(study->log, "%s has %" PRId64 " damaged member%s, which will be computed again",
                    study->path.text, contents->damaged, plural(contents->damaged));
    if (summary.is_complete)
        log_note(study->log, "The study in %s has all its %" PRId64 " members: nothing is left to compute.",
                 study_directory(study), members);
    return true;
}

static bool prepare(Study *study, Request *request, Survey *survey, Error *error)
{
    Team *team = study->team;
    bool is_root = team_is_root(team);
    if (!team_agree(team, !is_root || decide(study, request, survey, error), error) ||
        !share_decisions(study, error) || !find_work(study, error))
        return false;
    if (!study->has_work && !study->options.check)
        return true;
    Plan plan;
    if (!study_choose_groups(study, survey, &plan, error))
        return false;
    study->totals = (StudyOutcome){.members = study->header.members,
                                   .done = study->contents.done,
                                   .ranks = study->groups.ranks,
                                   .ranks_per_member = study->groups.ranks_per_member,
                                   .kernel = is_root ? backend_name(plan.backend) : NULL};
    if (is_root && settings_write_checkpoints(&study->settings))
        study->checkpoint_bytes = plan_checkpoint_bytes(&plan);
    Excerpt binding = binding_describe(team);
    return team_agree(team,
                      !is_root || (study_check_room(study, error) &&
                                   study_report_opening(study, &plan, binding.text, error)),
                      error);
}

bool study_prepare(Study *study, Request *request, Error *error)
{
    Survey survey = {0};
    bool ok = prepare(study, request, &survey, error);
    settings_free(&survey.first);
    return ok;
}
