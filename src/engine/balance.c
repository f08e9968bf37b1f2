/* Decides when to move the cuts between the blocks, so that the ranks have even loads.
 *
 * At the start, a rank's load is the number of words that hold its cells. Later the load is the rank's pace,
 * which is the time that it takes for a generation. The pace also reflects settled regions, slow nodes and
 * GPUs. Both kinds of load include any twin.
 *
 * Clocks are noisy, but noise only adds time. So a rank's pace is the best of several samples, and the ranks
 * compare paces only after those samples. That comparison is all that an even load ever costs. A comparison
 * that finds the load uneven makes the samples longer, whether or not the cuts then move. A comparison that
 * finds it even shortens them a little. So the cuts cannot go back and forth for long, and they still follow
 * a pattern that grows. */

#include "base/clock.h"
#include "base/host.h"
#include "move.h"
#include "partition.h"
#include "simulation.h"

#include <math.h>

enum { SAMPLES = 5, MOST_BACKOFF = 11 };
static const double SHORTEST_SAMPLE_SECONDS = 0.04;

/* The cuts move only if the heaviest load is LEAST_IMBALANCE times the mean, and if the new cuts are expected
 * to make it LEAST_GAIN times lighter. */
static const double LEAST_IMBALANCE = 1.12, LEAST_GAIN = 1.1;

/* If the fullest block has fewer occupied words, the halos take most of the time, and moving the cuts gains
 * nothing. */
enum { LEAST_WORDS = 256 };

/* The estimated cost of a move: a fixed time for its messages, and a time for each word of the fullest
 * block. */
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

/* Collective. Returns whether every rank has the memory for a move to these cuts. During a move, the old
 * blocks, the new blocks and the travelling cells all exist at once. */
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

/* Moves the cuts if that saves more time than it costs. `horizon` is the seconds that the heaviest rank is
 * expected to compute with the new cuts. Balanced cuts give the empty space to a few large blocks. If those
 * do not fit in memory, cuts nearer to the even ones are tried. */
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

/* Collective. Measures where the work lies in each block, and moves the cuts if that pays. If `load` is
 * negative, the number of occupied words in this rank's block is used as its load. */
static void survey(LifeSimulation *simulation, double load, double horizon)
{
    Profiles profiles;
    bool has_profiles = profiles_take(&profiles, &simulation->own, simulation->twin, &(Error){0});
    if (!team_any(simulation->team, !has_profiles))
        move_if_it_pays(simulation, &profiles, load < 0 ? (double)profiles.words : load, horizon);
    profiles_free(&profiles);
}

/* Balances the first generation by its cells. The populations are compared first, because that is much
 * quicker than a survey and shows that an even soup needs none. */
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

/* Collective. Compares the ranks' paces, surveys them if they differ enough, and returns whether they were
 * uneven. `busy_share` is the share of the time that this rank spent computing. Ranks that share a CPU delay
 * each other for long stretches, so their paces must differ by more before the cuts move. */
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

/* Ends a sample of this rank's pace. After SAMPLES of them, the ranks compare their best paces. */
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
    double elapsed = balance->new_seconds;
    balance->new_seconds = 0;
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
