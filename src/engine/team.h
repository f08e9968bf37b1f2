/* The ranks that share a simulation. This is all that the engine knows of them: src/comm implements it on an
 * MPI communicator, and a team of one needs no implementation.
 *
 * A call that fails leaves its reason in `failure`, and later calls do nothing. The next team_agree reports
 * it, so callers need not check each call. */
#pragma once

#include "base/error.h"

typedef struct Team Team;

/* The ways of combining the ranks' values, which have 8 bytes each. Sums of integers wrap modulo 2^64. */
typedef enum {
    REDUCE_SUM_AT_ROOT,
    REDUCE_SUM,
    REDUCE_SUM_OF_DOUBLES,
    REDUCE_SUM_OF_DOUBLES_ON_NODE,
    REDUCE_MAX_OF_DOUBLES
} Reduction;

/* One message of an exchange. Its two ends give it the same channel, which is below 32. */
typedef struct {
    uint64_t *words;
    int64_t count, rank;
    int channel;
    bool is_received;
} Message;

/* Messages that are sent again and again, from and to the same memory. */
typedef struct Exchange Exchange;

typedef struct {
    void (*reduce)(Team *team, void *values, int64_t count, Reduction reduction);
    void (*broadcast)(Team *team, void *data, int64_t bytes);
    void (*trade)(Team *team, const void *sent, int64_t sent_bytes, int64_t to, void *received,
                  int64_t received_bytes, int64_t from);
    bool (*agree)(Team *team, bool ok, bool others_may_be_stuck, Error *error);

    /* Not collective. An exchange is to be passed to free(). Waiting for one that is not under way returns at
     * once. */
    Exchange *(*exchange_create)(Team *team, const Message *messages, int count, Error *error);
    void (*exchange_start)(Team *team, Exchange *exchange);
    void (*exchange_wait)(Team *team, Exchange *exchange);

    Team *(*duplicate)(Team *team, Error *error);
    void (*free)(Team *team);

    /* Not collective: tells a program of a failure on this rank. It may end the job. */
    void (*report)(Team *team, const Error *error);
} TeamCalls;

struct Team {
    const TeamCalls *calls; /* NULL for a team of one that has no MPI */
    int64_t rank, size;
    int64_t sent_bytes; /* by this rank, in exchanges and trades */
    Error failure;
    Team *whole; /* if this team of one is a rank of a program's team: that team; otherwise NULL */
    Error loss;  /* set if this rank has lost its cells, although it can still communicate */
};

/* A team of one, to be passed to team_free. NULL on failure. */
Team *team_alone(Error *error);

static inline bool team_is_root(const Team *team)
{
    return team->rank == 0;
}

/* Fails if a call on this rank has failed. */
static inline bool team_is_sound(const Team *team, Error *error)
{
    return error_check(&team->failure, error);
}

/* Records that this rank's cells are lost, as when its GPU has failed. A program ends the job at once, so
 * that nothing wrong is written. In a library, this rank goes on with wrong cells, so that no rank waits for
 * it, and every later team_agree fails. */
void team_note_loss(Team *team, const Error *error);

/* Send and receive a message between two ranks, which must give the same size. */
void team_send(Team *team, const void *data, int64_t bytes, int64_t to);
void team_receive(Team *team, void *data, int64_t bytes, int64_t from);

/* Both at once, so that ranks may send in a ring. Nothing travels for a size of 0. */
void team_trade(Team *team, const void *sent, int64_t sent_bytes, int64_t to, void *received,
                int64_t received_bytes, int64_t from);

/* Everything below is collective. */

/* The same ranks, with messages that cannot be mistaken for the first team's. NULL on failure. */
Team *team_duplicate(Team *team, Error *error);
void team_free(Team *team);

/* As team_agree. A failure on one rank may have left the others stuck inside a library. If so, and a rank
 * that failed gets no answer for some seconds, the team fails. */
bool team_all_ok(Team *team, bool ok, bool others_may_be_stuck, Error *error);

/* Returns true if all ranks are `ok`. Otherwise all ranks get the error of the first rank that is not. The
 * final `&& ok` changes nothing, but shows static analysers that a rank's own failure is never overruled. */
static inline bool team_agree(Team *team, bool ok, Error *error)
{
    return team_all_ok(team, ok, false, error) && ok;
}

/* Only rank 0 evaluates the step, and all ranks get its result and its error. */
#define team_root_does(team, step, error) team_agree(team, !team_is_root(team) || (step), error)

/* As memory_allocate, but if any rank has no memory, all get NULL. */
void *team_allocate(Team *team, int64_t count, int64_t item_size, Error *error);

/* Copies rank 0's data to all ranks. */
void team_broadcast(Team *team, void *data, int64_t bytes);

/* Copies rank 0's `*text`, which may be NULL, to the other ranks. They must free their copies. */
bool team_broadcast_text(Team *team, char **text, Error *error);

/* Returns whether `holds` is true on any rank. */
bool team_any(Team *team, bool holds);

/* These replace each value with its sum or its maximum over the ranks. The first gives the sums to rank 0
 * only. */
void team_sum_at_root(Team *team, int64_t *values, int64_t count);
void team_sum(Team *team, uint64_t *values, int64_t count);
void team_max(Team *team, double *values, int64_t count);

typedef struct {
    double least, mean, most;
} Spread;

/* Returns the least, the mean and the greatest value of the ranks that take part. */
Spread team_spread(Team *team, double value, bool takes_part);

/* Replaces each value with its sum over the ranks that share this rank's memory. */
void team_sum_on_node(Team *team, double *values, int64_t count);

/* Returns the most ranks that share one CPU, assuming that each rank spreads its time evenly over the CPUs
 * that it may use. */
double team_crowding(Team *team);
