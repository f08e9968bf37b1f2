/* Chooses how many ranks share a member. One rank for each member is fastest, as nothing is exchanged. A
 * member gets more ranks if a node's memory cannot hold a member for each rank, or if there are fewer members
 * than ranks. */
#include "parts.h"

#include "base/host.h"

#include <inttypes.h>
#include <math.h>

/* A member gets more ranks for speed only while each block keeps this many cells. Smaller blocks gain
 * nothing. */
static const double LEAST_BLOCK_CELLS = 1 << 20;

/* The smallest memory limit of any node, the smallest of any process, and the most ranks that share a
 * node. */
typedef struct {
    double node_bytes, process_bytes, sharing;
} Memory;

static Memory find_memory(Team *team)
{
    double sharing = 1;
    team_sum_on_node(team, &sharing, 1);
    double most[] = {-(double)host_memory_limit().bytes, -(double)process_memory_limit().bytes, sharing};
    team_max(team, most, COUNT_OF(most));
    return (Memory){-most[0], -most[1], most[2]};
}

/* --check plans a finished study too, as if it had one member left. */
static int64_t members_to_plan(const Study *study)
{
    return max64(1, study_missing_members(study));
}

/* Plans the largest member for the present size of the groups, and refuses if that does not fit in memory. */
static bool fits(const Study *study, const Survey *survey, Memory memory, Team *alone, Plan *plan,
                 Error *error)
{
    const Settings *largest = &survey->largest;
    int64_t ranks = study->groups.ranks_per_member;
    /* With --check for another number of ranks, it is not known how many of those will share a node. */
    double sharing = study->program->options.check_ranks
                         ? 1
                         : fmin(memory.sharing, (double)(members_to_plan(study) * ranks));
    double allowed = fmin(memory.node_bytes / sharing, memory.process_bytes);
    return study_plan(study, plan, alone, largest, ranks, survey->largest_density, NULL, error) &&
           (plan_fits_in(plan, allowed) ||
            refuse(error,
                   "not enough memory: with study.ranks_per_member = %" PRId64 ", a member of %" PRId64
                   " x %" PRId64 " needs %s per rank, and there is %s. Give it more ranks, or use more nodes",
                   ranks, largest->universe.rows, largest->universe.columns,
                   bytes_text(plan_bytes_per_rank(plan)).text, bytes_text((int64_t)allowed).text));
}

/* On rank 0. An automatic size of the groups starts at the fastest, and is raised until the largest member
 * fits. */
static bool choose(Study *study, const Survey *survey, Memory memory, Plan *plan, Error *error)
{
    Groups *groups = &study->groups;
    bool is_automatic = groups->ranks_per_member == AUTOMATIC;
    double cells = (double)survey->largest.universe.rows * (double)survey->largest.universe.columns;
    int64_t spare = groups->ranks / members_to_plan(study);
    if (is_automatic)
        groups->ranks_per_member = max64(1, (int64_t)fmin((double)spare, cells / LEAST_BLOCK_CELLS));
    Team *alone = team_alone(error);
    bool ok = alone && fits(study, survey, memory, alone, plan, error);
    while (!ok && alone && is_automatic && groups->ranks_per_member < groups->ranks) {
        groups->ranks_per_member =
            max64(groups->ranks_per_member + 1, groups->ranks / max64(1, groups_working(*groups) * 3 / 4));
        ok = fits(study, survey, memory, alone, plan, error);
    }
    team_free(alone);
    return ok;
}

bool study_choose_groups(Study *study, const Survey *survey, Plan *plan, Error *error)
{
    Team *team = study->team;
    Memory memory = find_memory(team);
    study->node_ranks = memory.sharing;
    bool ok = team_root_does(team, choose(study, survey, memory, plan, error), error);
    team_broadcast(team, &study->groups, sizeof study->groups);
    if (ok || study->groups.ranks_per_member != team->size)
        return ok;
    /* A member that has all ranks is planned as a run is, which can save memory by stepping every cell. */
    Settings largest = survey->largest;
    start_share_settings(team, &largest);
    double density = survey->largest_density;
    team_broadcast(team, &density, sizeof density);
    return study_plan(study, plan, team, &largest, team->size, density, study->log, error);
}
