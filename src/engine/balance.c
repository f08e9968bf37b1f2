/* At the start, a rank's load is the number of words that hold its cells. Later it is the time that the rank
 * takes for a generation, which also tells of settled regions, slow nodes and GPUs. Both include any twin's.
 *
 * Clocks are noisy, but noise only adds time. So a rank's pace is its best of several samples, and the ranks
 * compare paces only after those. That comparison is all that an even load ever costs. Every look that finds
 * the load uneven makes the samples longer, whether or not the cuts then move, and every other one shortens
 * them a little. So cuts cannot go back and forth for long, and they still follow a pattern that grows. */

#include "base/clock.h"
#include "base/host.h"
#include "move.h"
#include "partition.h"
#include "simulation.h"

#include <math.h>

enum { SAMPLES = 5, MOST_BACKOFF = 11 };
static const double SHORTEST_SAMPLE_SECONDS = 0.04;

/* The heaviest load must be so many times the mean, and new cuts must be so many times better. */
static const double LEAST_IMBALANCE = 1.12, LEAST_GAIN = 1.1;

/* With fewer words in the fullest block, a rank's time goes to its halos, however the cells are shared. */
enum { LEAST_WORDS = 256 };

/* About what a move takes: for its messages, and for each word of the fullest block. */
static const double MOVE_SECONDS = 5e-3, MOVE_SECONDS_PER_WORD = 2e-8;

bool balance_move(LifeSimulation *simulation, const Decomposition *cut)
{
    Subdomain *subdomains[] = {&simulation->own, simulation->twin};
    TRY(move_cuts(&simulation->plan, cut, subdomains, simulation->twin ? 2 : 1));
    simulation->population = -1;
    simulation->polling.left = min64(simulation->polling.left, subdomain_pace(&simulation->own));
    simulation->balance.moves++;
    simulation->balance.since_move = 0;
    return true;
}

/* The old blocks and the new ones exist side by side, with the cells that travel between them. */
static bool has_room(const Subdomain *own, const Decomposition *cut)
{
    Plan next = *own->plan;
    next.cut = *cut;
    int copies = 0;
    for (int i = 0; i < SUBDOMAIN_COPIES; i++)
        copies += own->copies[i] != NULL;
    double bytes = 0;
    bool fits = plan_depth_limit(&next) >= next.depth;
    if (own->block) {
        BlockPlan blocks[] = {plan_block(own->plan, own->team->rank), plan_block(&next, own->team->rank)};
        double plain_bits =
            next.is_sparse ? 0 : next.stencil.bitplanes * (backend_device(next.backend) ? 1 : 1 + copies);
        for (const BlockPlan *block = blocks; block < blocks + COUNT_OF(blocks); block++)
            bytes += (double)block_bytes(block) +
                     plain_bits / 8 * (double)block->size.rows * (double)block->size.columns;
        bytes *= 1 + next.has_twin;
        fits &= bytes <= (double)process_memory_limit().bytes &&
                block_fits_device(&blocks[1], copies, &(Error){0});
    }
    team_sum_on_node(own->team, &bytes, 1);
    return !team_any(own->team, !fits || bytes > (double)host_memory_limit().bytes);
}

/* `horizon` is the seconds that the heaviest rank can be expected to compute with the new cuts. The largest
 * blocks are those that hold the empty space, so where they don't fit, the cuts go only part of the way. */
static void move_if_it_pays(LifeSimulation *simulation, const Profiles *profiles, double load, double horizon)
{
    Subdomain *own = &simulation->own;
    double words = (double)profiles->words;
    team_max(own->team, &words, 1);
    static const double by_area[] = {0, 1. / 256, 1. / 16, 0.25, 0.5, 0.75};
    for (int i = 0; i < COUNT_OF(by_area) && words >= LEAST_WORDS; i++) {
        Decomposition cut = own->plan->cut;
        double gain = partition(&cut, own, profiles, load, by_area[i]);
        if (gain < LEAST_GAIN || horizon * (1 - 1 / gain) < MOVE_SECONDS + words * MOVE_SECONDS_PER_WORD)
            return;
        if (has_room(own, &cut) && balance_move(simulation, &cut))
            return;
    }
}

/* A load below 0 stands for the words of this rank's block. */
static void survey(LifeSimulation *simulation, double load, double horizon)
{
    Profiles profiles;
    bool has_profiles = profiles_take(&profiles, &simulation->own, simulation->twin, &(Error){0});
    if (!team_any(simulation->team, !has_profiles))
        move_if_it_pays(simulation, &profiles, load < 0 ? (double)profiles.words : load, horizon);
    profiles_free(&profiles);
}

/* Counting the population is much quicker than a survey, and spares an even soup that. */
static void look_at_start(LifeSimulation *simulation)
{
    Subdomain *own = &simulation->own;
    if (!own->plan->skips || own->plan->devices)
        return;
    simulation->population = subdomain_population(own);
    int64_t in_twin = simulation->twin ? subdomain_population(simulation->twin) : 0;
    Spread cells = team_spread(own->team, (double)(simulation->population + in_twin), own->block != NULL);
    if (cells.most >= LEAST_WORDS && cells.most > LEAST_IMBALANCE * cells.mean)
        survey(simulation, -1, INFINITY);
}

/* Ranks that share a CPU delay each other for long stretches, so their paces must differ by more. */
static bool look_at_paces(LifeSimulation *simulation, double busy_share)
{
    const Balance *balance = &simulation->balance;
    Team *team = simulation->team;
    Spread pace = team_spread(team, balance->best_pace, simulation->own.block != NULL);
    /* Means are sums of doubles, which need not round alike on all ranks. */
    if (!team_any(team, pace.most > LEAST_IMBALANCE * pace.mean))
        return false;
    if (team_any(team, pace.most > LEAST_IMBALANCE * sqrt(fmax(1, team_crowding(team))) * pace.mean)) {
        team_max(team, &busy_share, 1);
        survey(simulation, balance->best_pace, busy_share * balance->since_move);
    }
    return true;
}

static void take_sample(LifeSimulation *simulation)
{
    Balance *balance = &simulation->balance;
    const Subdomain *own = &simulation->own;
    double busy_so_far = own->busy_seconds + (simulation->twin ? simulation->twin->busy_seconds : 0);
    double busy = busy_so_far - balance->busy_before;
    double pace = busy / (double)(own->stepped - balance->stepped_before);
    balance->best_pace = balance->samples ? fmin(balance->best_pace, pace) : pace;
    balance->samples = (balance->samples + 1) % SAMPLES;
    if (!balance->samples) {
        bool is_uneven = look_at_paces(simulation, busy / balance->sampled);
        balance->backoff = fmin(fmax(balance->backoff + (is_uneven ? 0.5 : -0.125), 0), MOST_BACKOFF);
    }
    balance->busy_before = busy_so_far;
    balance->stepped_before = own->stepped;
    balance->sampled = 0;
}

void balance_consider(LifeSimulation *simulation)
{
    Balance *balance = &simulation->balance;
    const Finder *finder = simulation->finder;
    double elapsed = balance->unseen;
    balance->unseen = 0;
    if (!simulation->plan.balances || (finder && finder_calls(finder)->is_busy(finder)))
        return;
    double began = clock_seconds();
    if (!balance->has_seen_start)
        look_at_start(simulation);
    balance->has_seen_start = true;
    if (simulation->own.stepped > balance->stepped_before) {
        balance->sampled += elapsed;
        balance->since_move += elapsed;
        if (balance->sampled >= SHORTEST_SAMPLE_SECONDS * exp2(balance->backoff))
            take_sample(simulation);
    }
    balance->seconds += clock_seconds() - began;
}
