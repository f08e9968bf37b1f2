#include "subdomain.h"

#include "base/bits.h"
#include "base/clock.h"
#include "base/heartbeat.h"

#include <assert.h>

static void note_loss(void *team, const Error *error)
{
    team_note_loss(team, error);
}

static bool create_block(Subdomain *own, Error *error)
{
    if (region_is_empty(own->region))
        return true;
    const Plan *plan = own->plan;
    BlockPlan block = plan_block(plan, own->team->rank);
    block.on_loss = note_loss;
    block.owner = own->team;
    TRY(backend_check(plan->backend, &plan->stencil, error));
    own->block = block_create(&block, error);
    TRY(own->block);
    own->halo = halo_create(own->team, own->block, &plan->cut, plan->boundary, error);
    return own->halo != NULL;
}

bool subdomain_create(Subdomain *own, Team *team, const Plan *plan, Error *error)
{
    *own = (Subdomain){.team = team, .plan = plan, .region = decomposition_block(&plan->cut, team->rank)};
    own->estimated_pace = plan_estimated_pace(plan);
    return team_agree(team, create_block(own, error), error);
}

void subdomain_free(Subdomain *own)
{
    halo_free(own->halo);
    block_free(own->block);
    own->halo = NULL;
    own->block = NULL;
    own->is_running = false;
}

bool subdomain_clear(Subdomain *own, Error *error)
{
    subdomain_to_change(own);
    subdomain_free(own);
    own->generation = 0;
    return team_agree(own->team, create_block(own, error), error);
}

/* Only a GPU's block or a sparse block can lose its cells, so only those need the ranks to agree. */
bool subdomain_is_sound(const Subdomain *own, Error *error)
{
    return own->plan->devices || own->plan->is_sparse ? team_agree(own->team, true, error)
                                                      : team_is_sound(own->team, error);
}

Block *subdomain_to_change(Subdomain *own)
{
    if (own->block && own->is_running)
        halo_stop(own->halo);
    own->is_running = false;
    own->measured_pace = own->unmeasured = 0;
    return own->block;
}

Block *subdomain_to_read(Subdomain *own)
{
    if (own->block && !own->is_running) {
        block_start(own->block);
        halo_start(own->halo);
    }
    own->is_running = true;
    return own->block;
}

int64_t subdomain_pace(const Subdomain *own)
{
    return max64(own->estimated_pace, own->measured_pace);
}

/* The length is rounded down to whole trips to memory and, on several ranks, to whole halo depths. */
int64_t subdomain_longest_pass(const Subdomain *own)
{
    int64_t pace = subdomain_pace(own);
    int64_t most =
        min64(pace < GENERATIONS_IN_CACHE ? pace : pace - pace % GENERATIONS_IN_CACHE, MAX_PASS_GENERATIONS);
    int64_t depth = own->plan->depth;
    return own->team->size == 1 || most < depth ? most : most - most % depth;
}

void subdomain_pass(Subdomain *own, Pass *pass)
{
    bool has_block = subdomain_to_read(own) != NULL;
    assert(pass->generations >= 1 && pass->generations <= MAX_PASS_GENERATIONS);
    heartbeat();
    pass->generation = own->generation;
    own->generation += pass->generations;
    own->unmeasured += pass->generations;
    own->exchanges +=
        pass->generations <= own->plan->depth ? 1 : divide_up(pass->generations, own->plan->depth);
    own->stepped += pass->generations;
    if (!has_block) {
        pass_clear_results(pass);
        return;
    }
    int64_t sent = own->team->sent_bytes;
    double began = own->plan->balances ? clock_seconds() : 0;
    double waited = halo_run_pass(own->halo, pass);
    own->busy_seconds += own->plan->balances ? clock_seconds() - began - waited : 0;
    own->halo_seconds += waited;
    own->halo_bytes += own->team->sent_bytes - sent;
}

bool subdomain_leap(Subdomain *own, Leap *leap)
{
    heartbeat();
    if (subdomain_to_read(own))
        block_leap(own->block, leap);
    int64_t outcome[] = {leap->generations, leap->is_out_of_memory, clock_seconds() >= leap->deadline};
    team_broadcast(own->team, outcome, sizeof outcome);
    leap->generations = outcome[0];
    leap->is_out_of_memory = outcome[1];
    own->generation += leap->generations;
    return outcome[2];
}

int64_t subdomain_population(Subdomain *own)
{
    return subdomain_to_read(own) ? block_population(own->block) : 0;
}

int64_t subdomain_dying(Subdomain *own)
{
    int64_t dying = 0;
    const Block *block = subdomain_to_read(own);
    for (Band band = block_bands(block); band.bitplanes > 1 && band_next_occupied(&band, block);)
        for (int64_t row = 0; row < band.region.rows; row++)
            for (int64_t word = 0; word < band.pitch; word++) {
                uint64_t any = 0;
                for (int bitplane = 1; bitplane < band.bitplanes; bitplane++)
                    any |= band.words[row * band.stride + bitplane * band.pitch + word];
                dying += __builtin_popcountll(any);
            }
    return dying;
}

int64_t subdomain_differences(Subdomain *a, Subdomain *b)
{
    const Block *first = subdomain_to_read(a), *second = subdomain_to_read(b);
    return first ? block_differences(first, second) : 0;
}

int64_t subdomain_distance(Subdomain *a, Subdomain *b, Error *error)
{
    uint64_t count = (uint64_t)subdomain_differences(a, b);
    team_sum(a->team, &count, 1);
    return subdomain_is_sound(a, error) && subdomain_is_sound(b, error) ? (int64_t)count : -1;
}

CellSum subdomain_sum(Subdomain *own)
{
    CellSum sum = subdomain_to_read(own) ? block_sum(own->block) : (CellSum){0};
    uint64_t parts[] = {sum.sum, sum.population};
    team_sum(own->team, parts, COUNT_OF(parts));
    return (CellSum){parts[0], parts[1]};
}
