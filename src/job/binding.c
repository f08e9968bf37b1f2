/* Finds the ranks' binding from the CPUs that the system lets each rank use. */
#include "binding.h"

#include "base/text.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

int64_t binding_count_nodes(Team *team)
{
    double neighbours = 1;
    team_sum_on_node(team, &neighbours, 1);
    return llround(team_spread(team, 1 / neighbours, true).mean * (double)team->size);
}

Excerpt binding_describe(Team *team)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        CPU_ZERO(&allowed);
    Spread cpus = team_spread(team, CPU_COUNT(&allowed), true);
    bool any_is_bound = team_spread(team, CPU_COUNT(&allowed) < sysconf(_SC_NPROCESSORS_ONLN), true).most > 0;
    double sharing = team_crowding(team);
    long nodes = (long)binding_count_nodes(team);
    if (cpus.least == 0)
        return excerpt("unknown");
    char range[32] = "", crowding[64] = "";
    if (cpus.least < cpus.most)
        (void)snprintf(range, sizeof range, "%.0f to ", cpus.least);
    if (sharing > 1.001)
        (void)snprintf(crowding, sizeof crowding, "; up to %.3g ranks share a CPU", sharing);
    Excerpt phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "%s %s%.0f CPU%s, on %ld node%s%s",
                   any_is_bound ? "each rank is bound to" : "not bound: each rank may use all", range,
                   cpus.most, plural((int64_t)cpus.most), nodes, plural(nodes), crowding);
    return phrase;
}
