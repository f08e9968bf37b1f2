/* The simulation object of <life.h>, and what the programs need of it beyond the public calls. Calls are
 * collective. */
#pragma once

#include "finder_calls.h"
#include "scout.h"
#include "subdomain.h"

/* Clocks and signals differ from rank to rank. So after an agreed number of generations, which is adjusted to
 * take about a tenth of a second, all ranks call the poll function and decide together whether to go on. */
typedef struct {
    bool (*poll)(void *context);
    void *context;
    int64_t left; /* the generations until the next poll */
    double last_time;
    double fullness; /* the memory of the fullest sparse block, as a share of what it may take */
    bool is_eager;   /* other ranks wait for the poll function, so it comes ten times as often */
} Polling;

/* What is known about whether the universe is absorbed (model/chance.h). Once no cell can change, none ever
 * can again. So each rank only remembers its last step in which a cell could have changed, and the ranks
 * compare those steps whenever they meet anyway. */
typedef struct {
    int64_t can_change_until; /* the generation to which that step led */
    bool is_reached;   /* then `can_change_until` is the same on all ranks: the first absorbing generation */
    bool ends_advance; /* life_advance then ends in that generation, in a twin's later one, or on a cycle */
} Absorption;

/* What balance.c has seen of the ranks' loads. The last three fields are each rank's own, and the others are
 * the same on all ranks. */
typedef struct {
    int64_t moves; /* how often the cuts have moved */
    bool has_seen_start;
    int64_t samples;        /* taken since the ranks last compared their paces */
    double backoff;         /* a sample takes 2 to this power times the shortest time */
    double new_seconds;     /* the seconds that polls have counted since balance_consider last ran */
    double sampled;         /* the seconds of this sample so far */
    double since_move;      /* the seconds since the cuts last moved */
    int64_t stepped_before; /* Subdomain.stepped when this sample began */
    double busy_before;     /* Subdomain.busy_seconds when this sample began */
    double best_pace;       /* the fewest seconds for a generation in any of the samples */
    double seconds;         /* spent on balancing */
} Balance;

struct LifeSimulation {
    Team *team;
    Plan plan;
    Subdomain own;      /* while the finder is busy, its cells may be of another generation */
    int64_t generation; /* the present one */
    int64_t population; /* of this rank's cells in that generation, or -1 if it is not known */
    Finder *finder;     /* NULL unless a repeat is looked for */
    Subdomain *twin;    /* NULL without start.damage. It shares the plan, and has a team of its own. */
    Absorption absorption, twin_absorption;
    Scout *scout;           /* NULL unless a cycle under chance is looked for */
    LifeCycle chance_cycle; /* such a cycle, with a period above 1, once the run has come to it; or else 0 */
    int64_t *damage;        /* during life_advance_with_damage: the caller's array, or NULL */
    Polling polling;
    int64_t next_limit_check; /* on the plane: no cell can be beyond its limits before this generation */
    Balance balance;
    /* Set if the pattern has outgrown the memory or the plane. The cells are still right. */
    Error limit_error;
    double advance_seconds; /* in life_advance, with the halos and the finder but without the polls */
    int64_t finder_steps;   /* the number of calls of the finder's `work` */
    double finder_seconds;  /* the time in those calls, without the halos */

    /* What a saved state says about where its cells came from. */
    Settings settings;       /* without the pattern and the flips */
    char *config;            /* on rank 0: the text of used.ini */
    uint64_t pattern_digest; /* 0 without a pattern */
    bool is_edited;          /* the cells were changed by hand, so the three above no longer describe them */
};

/* Makes a simulation whose cells are all dead, at generation 0. It uses a duplicate of the team. Returns NULL
 * on failure. */
LifeSimulation *simulation_create(Team *team, const Settings *settings, const Plan *plan, Error *error);

/* The block in the present generation, to be read and counted. NULL on an idle rank. */
Block *simulation_cells(LifeSimulation *simulation);

/* Sets the generation, and returns the block, ready to be filled with that generation's cells. The simulation
 * must have no finder and no scout. */
Block *simulation_cells_to_fill(LifeSimulation *simulation, int64_t generation);

/* The twin's block, or NULL without a twin. Call one of the two functions above first, which prepare it
 * too. */
static inline Block *simulation_twin_cells(const LifeSimulation *simulation)
{
    return simulation->twin ? simulation->twin->block : NULL;
}

/* Whether neither its cells nor any twin's can ever change again. */
static inline bool simulation_is_absorbed(const LifeSimulation *simulation)
{
    /* A scout may have taken the twin back to before it froze. */
    Absorption twin = simulation->twin_absorption;
    return simulation->absorption.is_reached &&
           (!simulation->twin || (twin.is_reached && twin.can_change_until <= simulation->generation));
}

/* Once the cells are filled in, copies them to any twin and inverts the twin's cells of start.damage. */
bool simulation_start_twin(LifeSimulation *simulation, Error *error);

/* Fills a simulation whose cells are all dead with another's cells and generation, as subdomain_assign. */
bool simulation_assign(LifeSimulation *target, LifeSimulation *source, Error *error);

/* The checksum's sum and the population, over the whole universe. */
CellSum simulation_sum(LifeSimulation *simulation);

/* A rank's share of a row has the counts of its own block, and the generation only on rank 0. So adding up
 * the shares gives the row. */
typedef enum { COUNTS_AS_TOTALS, COUNTS_AS_SHARES } CountForm;

/* As life_advance_with_damage. With shares, the ranks need not meet at its end. */
bool simulation_advance(LifeSimulation *simulation, int64_t generations, LifeSeries *series, int64_t *damage,
                        CountForm form, Error *error);

/* Calls the poll function, and fails with LIFE_INTERRUPTED if it asks for that on any rank. */
bool simulation_poll(LifeSimulation *simulation, Error *error);

/* Decides whether to move the cuts between blocks. To be called at the start, and between a poll and the next
 * pass. A move that fails is simply not made. */
void balance_consider(LifeSimulation *simulation);

/* Moves the cuts to `cut`. Returns false if a rank lacks the memory, and then nothing has changed. The finder
 * must not be busy. */
bool balance_move(LifeSimulation *simulation, const Decomposition *cut);
