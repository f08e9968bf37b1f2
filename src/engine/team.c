#include "engine/team.h"

#include "base/memory.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

Team *team_alone(Error *error)
{
    Team *team = memory_allocate(1, sizeof *team, error);
    if (team)
        team->size = 1;
    return team;
}

Team *team_duplicate(Team *team, Error *error)
{
    Team *duplicate = team->calls ? team->calls->duplicate(team, error) : team_alone(error);
    if (duplicate)
        duplicate->whole = team->whole;
    return duplicate;
}

void team_free(Team *team)
{
    if (team && team->calls)
        team->calls->free(team);
    else
        free(team);
}

static bool has_company(const Team *team)
{
    return team->size > 1 && team->failure.status == STATUS_OK;
}

void team_trade(Team *team, const void *sent, int64_t sent_bytes, int64_t to, void *received,
                int64_t received_bytes, int64_t from)
{
    team->sent_bytes += sent_bytes;
    if (has_company(team))
        team->calls->trade(team, sent, sent_bytes, to, received, received_bytes, from);
}

void team_send(Team *team, const void *data, int64_t bytes, int64_t to)
{
    team_trade(team, data, bytes, to, NULL, 0, to);
}

void team_receive(Team *team, void *data, int64_t bytes, int64_t from)
{
    team_trade(team, NULL, 0, from, data, bytes, from);
}

void team_note_loss(Team *team, const Error *error)
{
    team->loss = *error;
    Team *told = team->whole ? team->whole : team;
    if (told->calls)
        told->calls->report(told, error);
}

bool team_all_ok(Team *team, bool ok, bool others_may_be_stuck, Error *error)
{
    ok &= error_check(&team->loss, error);
    if (has_company(team))
        ok = team->calls->agree(team, ok, others_may_be_stuck, error);
    return team_is_sound(team, error) && ok;
}

void *team_allocate(Team *team, int64_t count, int64_t item_size, Error *error)
{
    void *memory = memory_allocate(count, item_size, error);
    if (team_agree(team, memory != NULL, error))
        return memory;
    free(memory);
    return NULL;
}

void team_broadcast(Team *team, void *data, int64_t bytes)
{
    if (has_company(team))
        team->calls->broadcast(team, data, bytes);
}

bool team_broadcast_text(Team *team, char **text, Error *error)
{
    int64_t bytes = team_is_root(team) && *text ? (int64_t)strlen(*text) + 1 : 0;
    team_broadcast(team, &bytes, sizeof bytes);
    if (!team_is_root(team))
        *text = bytes ? memory_allocate(bytes, 1, error) : NULL;
    TRY(team_agree(team, *text || !bytes, error));
    if (bytes)
        team_broadcast(team, *text, bytes);
    return team_is_sound(team, error);
}

bool team_any(Team *team, bool holds)
{
    double most = holds;
    team_max(team, &most, 1);
    return most > 0;
}

static void reduce(Team *team, void *values, int64_t count, Reduction reduction)
{
    if (has_company(team))
        team->calls->reduce(team, values, count, reduction);
}

void team_sum_at_root(Team *team, int64_t *values, int64_t count)
{
    reduce(team, values, count, REDUCE_SUM_AT_ROOT);
}

void team_sum(Team *team, uint64_t *values, int64_t count)
{
    reduce(team, values, count, REDUCE_SUM);
}

void team_max(Team *team, double *values, int64_t count)
{
    reduce(team, values, count, REDUCE_MAX_OF_DOUBLES);
}

Spread team_spread(Team *team, double value, bool takes_part)
{
    double extremes[] = {takes_part ? -value : -INFINITY, takes_part ? value : -INFINITY};
    double sums[] = {takes_part ? value : 0, takes_part};
    team_max(team, extremes, 2);
    reduce(team, sums, 2, REDUCE_SUM_OF_DOUBLES);
    return (Spread){-extremes[0], sums[0] / sums[1], extremes[1]};
}

void team_sum_on_node(Team *team, double *values, int64_t count)
{
    reduce(team, values, count, REDUCE_SUM_OF_DOUBLES_ON_NODE);
}

double team_crowding(Team *team)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        CPU_ZERO(&allowed);
    double shares[CPU_SETSIZE], most = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        shares[cpu] = CPU_ISSET(cpu, &allowed) ? 1.0 / CPU_COUNT(&allowed) : 0;
    team_sum_on_node(team, shares, CPU_SETSIZE);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        most = fmax(most, shares[cpu]);
    team_max(team, &most, 1);
    return most;
}
