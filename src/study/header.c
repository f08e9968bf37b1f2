/* Makes a study's header. At a restart, it also refuses whatever would change the members that the study has
 * already: only the lists may grow, and run.generations may change. */
#include "parts.h"

#include "config/moved.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_PER_DECADE = 20, MOST_EVEN_POINTS = 1 << 20, CENSUS_BYTES_PER_MEMBER = 512 };

/* Rewords a refusal so that it says that the directory has a different study. Other errors stay as they are.
 * It always returns false. */
static bool refuse_other_study(const Study *study, Error *error)
{
    return error->status == STATUS_BAD_INPUT &&
           refuse(error,
                  "%s has another study: %s. A restart can only make lists longer, raise run.generations, or "
                  "limit forever. Choose another output.directory, or start again with --overwrite and no "
                  "--restart",
                  study->path.text, error->message);
}

/* Puts the values of the earlier study first in a list, and in the lists that are tied to it. It fails if an
 * earlier value is missing. Pattern files may have been moved since then, so it tries again with their new
 * paths. The survey will show whether those files still have the same cells. */
static bool put_earlier_first(Study *study, int64_t leader, const Lists *earlier, Error *error)
{
    Lists *lists = &study->header.lists;
    if (lists_put_first(lists, leader, earlier, error))
        return true;
    int64_t place = lists_find(lists, SETTING(start.pattern));
    if (place < 0 || lists_leader(lists, place) != leader)
        return false;
    Lists moved = *earlier;
    int64_t earlier_place = lists_find(earlier, SETTING(start.pattern));
    List *patterns = &moved.items[earlier_place];
    study->decided.needs_new_file =
        list_follow_move(&earlier->items[earlier_place], &lists->items[place], patterns, error) &&
        lists_put_first(lists, leader, &moved, &(Error){0});
    free(patterns->values);
    return study->decided.needs_new_file;
}

static bool keep_earlier_values(Study *study, const Lists *earlier, Error *error)
{
    Lists *lists = &study->header.lists;
    for (int64_t i = 0; i < lists->count; i++)
        if (list_leads(&lists->items[i]) && !put_earlier_first(study, i, earlier, error)) {
            error_prefix(error, "study.%s is longer there; here ", lists_tied_names(lists, i).text);
            return refuse_other_study(study, error);
        }
    return true;
}

/* Refuses a pattern that has changed since the earlier job. The digest covers the pattern's cells. The models
 * cover whatever else its file says, such as its rule. */
static bool check_patterns(const StudyHeader *header, const StudyHeader *earlier, Error *error)
{
    const Lists *lists = &header->lists;
    int64_t place = lists_find(lists, SETTING(start.pattern)), rules = roster_rules_per_pattern(lists);
    int64_t earlier_rules = earlier->models.count / lists_length(&earlier->lists, SETTING(start.pattern));
    for (int64_t pattern = 0; pattern < lists_length(&earlier->lists, SETTING(start.pattern)); pattern++) {
        bool ok = header->pattern_digests[pattern] == earlier->pattern_digests[pattern] ||
                  refuse(error, "its members started from other cells");
        for (int64_t rule = 0; ok && rule < earlier_rules; rule++)
            ok = model_check(list_value(&header->models, pattern * rules + rule),
                             list_value(&earlier->models, pattern * earlier_rules + rule), error);
        if (!ok) {
            error_prefix(error, "start.pattern%s%s has changed: ", place < 0 ? "" : " ",
                         place < 0 ? "" : pattern_label(list_value(&lists->items[place], pattern)).text);
            return false;
        }
    }
    return true;
}

/* Refuses to lower a finite run.generations, because the series of the kept members would be too long for the
 * new limit. A search has no series, and so may lower it. */
static bool check_limit(const Study *study, int64_t limit, Error *error)
{
    int64_t before = study->decided.old_limit;
    return limit >= before || before == FOREVER || study->header.provenance.has_tally ||
           refuse(error, "run.generations is %" PRId64 " there, and %" PRId64 " here", before, limit);
}

/* Chooses the schedule of the members' series from output.statistics_every. A run's default is every
 * generation, which would be too much for most studies. So that value, and any interval that gives too many
 * points, is replaced by DEFAULT_PER_DECADE points per decade. A restart must keep the earlier schedule. */
static bool choose_schedule(Study *study, const Request *request, const StudyHeader *earlier, Survey *survey,
                            Error *error)
{
    int64_t *asked = &survey->first.output.statistics_every;
    bool is_too_long =
        survey->has_endless || schedule_count(*asked, survey->most_generations) > MOST_EVEN_POINTS;
    bool is_obeyed = *asked < 0 || (*asked > 1 && (earlier ? earlier->every > 0 : !is_too_long));
    int64_t every = study->header.every = is_obeyed ? *asked : -DEFAULT_PER_DECADE;
    if (earlier && every != earlier->every)
        return refuse(error,
                      earlier->every < 0 ? "its series have %" PRId64 " points per decade"
                                         : "its series have a point every %" PRId64 " generations",
                      max64(earlier->every, -earlier->every));
    if (every > 0 && is_too_long)
        return refuse(error, "its series would get more than %d points", MOST_EVEN_POINTS);
    if (is_obeyed || survey->first.study.keep_runs)
        return true;
    if (*asked > 1 || request_gives(request, "output", "statistics_every"))
        log_warning(study->log,
                    "output.statistics_every = %" PRId64
                    " is not used, and the members' series have %d points per decade: %s",
                    *asked, DEFAULT_PER_DECADE,
                    earlier ? "that is how the study began"
                            : "there would be too many. Give a larger interval, or N per decade");
    *asked = every;
    return true;
}

bool study_make_header(Study *study, Request *request, const StudyHeader *earlier, Survey *survey,
                       Error *error)
{
    StudyHeader *header = &study->header;
    const Groups *groups = &study->groups;
    TRY(request_lists(request, &header->lists, error));
    header->provenance.has_tally = request_preview(request)->study.drops_members;
    for (int64_t i = 0; i < header->lists.count; i++)
        header->provenance.is_version_4 |= lists_is_tied(&header->lists, i);
    TRY(roster_check_size(&header->lists, !header->provenance.has_tally, error));
    TRY(!earlier || keep_earlier_values(study, &earlier->lists, error));
    TRY(study_survey(study, request, groups->ranks_per_member ? groups->ranks_per_member : groups->ranks,
                     survey, error));
    if (!choose_schedule(study, request, earlier, survey, error))
        return refuse_other_study(study, error);
    TRY(header->provenance.config = request_study_text(request, &header->lists, &survey->first, error));
    int64_t limit = survey->first.run.generations;
    study->decided.old_limit = limit;
    if (earlier &&
        !(request_check_study(request, header->provenance.config, &study->decided.old_limit, error) &&
          check_limit(study, limit, error) && check_patterns(header, earlier, error)))
        return refuse_other_study(study, error);
    TRY(roster_number(header, earlier, error));

    StudyHeader none = {.census_room = 1};
    earlier = earlier ? earlier : &none;
    study->decided.earlier_members = limit > study->decided.old_limit ? 0 : earlier->members;
    int64_t added = header->members - earlier->members;
    header->points = max64(earlier->points, measures_points(header->every, survey->most_generations));
    if (survey->has_endless)
        header->points = max64(header->points, measures_points(header->every, FOREVER));
    header->census_room =
        earlier->census_room +
        (survey->first.study.census && !header->provenance.has_tally ? added * CENSUS_BYTES_PER_MEMBER : 0);
    header->has_old_definitions = earlier->has_old_definitions;
    study->decided.needs_new_file |=
        earlier->has_old_definitions || header->has_plane != earlier->has_plane || added ||
        limit != study->decided.old_limit || earlier->needs_copy || header->provenance.has_tally;
    return true;
}
