/* The edges travel in two waves, so that messages overlap the work. The early wave has the upper half of the
 * side columns, which a pass finishes first and needs first. The late wave has all the rest.
 *
 *     wait for early | begin | wait for late | continue | send early | finish | send late
 *
 * So each wave has about half a pass to arrive in. In a small grid one rank is the neighbour on several
 * sides, and then its small pieces travel as one parcel, since a message costs more than copying them. */
#include "halo.h"

#include "base/clock.h"
#include "base/memory.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* A piece (see backend/neighbours.h) of more words than this travels as a message of its own. */
enum { MOST_PARCEL_PIECE_WORDS = 128 };

/* A list of memory copies, which are repeated at every exchange. */
typedef struct {
    Span from[PIECE_COUNT], to[PIECE_COUNT];
    int count;
} Copies;

/* The pieces that travel at the same time. A piece that goes from a block to itself is simply copied. */
typedef struct {
    Exchange *exchange; /* NULL if nothing goes to another rank */
    Copies before_sending, after_receiving;
    uint64_t sent[PIECE_COUNT * MOST_PARCEL_PIECE_WORDS], received[PIECE_COUNT * MOST_PARCEL_PIECE_WORDS];
    int64_t parcel_words; /* the words in use in `sent`, and also in `received` */
} Wave;

struct Halo {
    Team *team;
    Block *block;
    int64_t depth;
    bool is_sparse;
    int64_t neighbours[PIECE_COUNT];
    Wave early, late;
};

static void add_copy(Copies *copies, Span from, Span to)
{
    copies->from[copies->count] = from;
    copies->to[copies->count++] = to;
}

static void run_copies(const Copies *copies)
{
    for (int i = 0; i < copies->count; i++)
        memcpy(copies->to[i].words, copies->from[i].words, (size_t)copies->to[i].count * sizeof(uint64_t));
}

/* Lays out the parcels to and from `rank`, and returns the number of words in each. `carriers` gives, for
 * each piece, the rank whose parcel it goes in. An edge becomes the opposite ghost of its receiver. So the
 * edges are packed in their own order, and the ghosts are unpacked in the order of their opposites. */
static int64_t plan_parcel(Wave *wave, const Block *block, const int64_t *carriers, int64_t rank)
{
    int64_t sent = wave->parcel_words, received = sent;
    for (Piece piece = 0; piece < PIECE_COUNT; piece++) {
        Span edge = block_edge(block, piece), ghost = block_ghost(block, piece_opposite(piece));
        if (carriers[piece] == rank) {
            add_copy(&wave->before_sending, edge, (Span){wave->sent + sent, edge.count});
            sent += edge.count;
        }
        if (carriers[piece_opposite(piece)] == rank) {
            add_copy(&wave->after_receiving, (Span){wave->received + received, ghost.count}, ghost);
            received += ghost.count;
        }
    }
    assert(sent == received);
    return sent - wave->parcel_words;
}

/* Prepares the copies and messages for the pieces from `first` up to `end`. A piece that travels alone uses
 * the number of the ghost that it fills as its channel. The parcels use one more channel for each wave. */
static bool plan_wave(const Halo *halo, Wave *wave, const int64_t *neighbours, Piece first, Piece end,
                      Error *error)
{
    Message messages[2 * PIECE_COUNT];
    int64_t carriers[PIECE_COUNT];
    int count = 0;
    for (Piece piece = 0; piece < PIECE_COUNT; piece++) {
        Span ghost = block_ghost(halo->block, piece), edge = block_edge(halo->block, piece);
        int64_t rank = neighbours[piece];
        carriers[piece] = NO_RANK;
        if (piece < first || piece >= end || rank == NO_RANK || !ghost.count)
            continue;
        if (rank == halo->team->rank) {
            add_copy(&wave->before_sending, block_edge(halo->block, piece_opposite(piece)), ghost);
        } else if (ghost.count <= MOST_PARCEL_PIECE_WORDS) {
            carriers[piece] = rank;
        } else {
            messages[count++] = (Message){ghost.words, ghost.count, rank, (int)piece, true};
            messages[count++] = (Message){edge.words, edge.count, rank, (int)piece_opposite(piece), false};
        }
    }
    for (Piece piece = first; piece < end; piece++) {
        int64_t rank = carriers[piece], at = wave->parcel_words;
        if (rank == NO_RANK)
            continue;
        int64_t words = plan_parcel(wave, halo->block, carriers, rank);
        wave->parcel_words += words;
        messages[count++] = (Message){wave->received + at, words, rank, PIECE_COUNT + (int)first, true};
        messages[count++] = (Message){wave->sent + at, words, rank, PIECE_COUNT + (int)first, false};
        for (Piece later = piece; later < end; later++)
            carriers[later] = carriers[later] == rank ? NO_RANK : carriers[later];
    }
    if (!count)
        return true;
    wave->exchange = halo->team->calls->exchange_create(halo->team, messages, count, error);
    return wave->exchange != NULL;
}

Halo *halo_create(Team *team, Block *block, const Decomposition *cut, Boundary boundary, Error *error)
{
    Halo *halo = memory_allocate(1, sizeof *halo, error);
    if (!halo)
        return NULL;
    halo->team = team;
    halo->block = block;
    halo->depth = block_depth(block);
    halo->is_sparse = block_is_sparse(block);
    int64_t *neighbours = halo->neighbours;
    for (Piece piece = 0; piece < PIECE_COUNT; piece++)
        neighbours[piece] = neighbour_for(cut, boundary, team->rank, piece);
    if (plan_wave(halo, &halo->early, neighbours, 0, EARLY_PIECES, error) &&
        plan_wave(halo, &halo->late, neighbours, EARLY_PIECES, PIECE_COUNT, error))
        return halo;
    halo_free(halo);
    return NULL;
}

/* These three return the seconds spent on messages. */
static double timed(void (*call)(Team *, Exchange *), Team *team, Exchange *exchange)
{
    double began = clock_seconds();
    call(team, exchange);
    return clock_seconds() - began;
}

static double send_wave(Team *team, const Wave *wave)
{
    run_copies(&wave->before_sending);
    return wave->exchange ? timed(team->calls->exchange_start, team, wave->exchange) : 0;
}

static double await_wave(Team *team, const Wave *wave)
{
    double seconds = wave->exchange ? timed(team->calls->exchange_wait, team, wave->exchange) : 0;
    run_copies(&wave->after_receiving);
    return seconds;
}

void halo_start(Halo *halo)
{
    send_wave(halo->team, &halo->early);
    send_wave(halo->team, &halo->late);
}

/* Trades the words of a sparse block's edges that did not fit in its fixed-size messages, and returns the
 * seconds spent. All ranks go through the pieces in the same order. Each sends in one direction while it
 * receives from the opposite one, so they cannot deadlock. */
static double trade_rest(Halo *halo)
{
    enum { MOST_WORDS = 2048 };
    double seconds = 0;
    for (Piece piece = EARLY_PIECES; piece < PIECE_COUNT; piece++) {
        Piece ghost = piece_opposite(piece);
        const EdgeWord *edge = NULL;
        int64_t to = halo->neighbours[piece], from = halo->neighbours[ghost];
        int64_t unsent = to == NO_RANK ? 0 : block_rest_of_edge(halo->block, piece, &edge);
        for (int64_t awaited = block_rest_of_ghost(halo->block, ghost); unsent || awaited;) {
            EdgeWord words[MOST_WORDS];
            int64_t sent = min64(unsent, MOST_WORDS), received = min64(awaited, MOST_WORDS);
            double began = clock_seconds();
            team_trade(halo->team, edge, sent * (int64_t)sizeof *edge, to, words,
                       received * (int64_t)sizeof *edge, from);
            seconds += clock_seconds() - began;
            block_add_to_ghost(halo->block, ghost, words,
                               halo->team->failure.status == STATUS_OK ? received : 0);
            edge = sent ? edge + sent : edge;
            unsent -= sent;
            awaited -= received;
        }
    }
    return seconds;
}

/* Runs a pass of at most block_longest_pass generations. If the pass is longer than the halo is deep, the rim
 * goes ahead and makes all exchanges but the last. */
static double run_part(Halo *halo, Pass *pass)
{
    double seconds = 0;
    for (int64_t left = pass->generations; left > halo->depth; left -= halo->depth) {
        seconds += await_wave(halo->team, &halo->early);
        seconds += await_wave(halo->team, &halo->late);
        block_step_rim(halo->block);
        seconds += send_wave(halo->team, &halo->early);
        seconds += send_wave(halo->team, &halo->late);
    }
    seconds += await_wave(halo->team, &halo->early);
    block_pass_begin(halo->block, pass);
    seconds += await_wave(halo->team, &halo->late);
    if (halo->is_sparse)
        seconds += trade_rest(halo);
    block_pass_continue(halo->block, pass);
    seconds += send_wave(halo->team, &halo->early);
    block_pass_finish(halo->block, pass);
    return seconds + send_wave(halo->team, &halo->late);
}

double halo_run_pass(Halo *halo, Pass *pass)
{
    if (pass->generations <= block_longest_pass(halo->block))
        return run_part(halo, pass);
    double seconds = 0;
    Pass part;
    pass->signed_from = 0;
    for (int64_t done = 0; done < pass->generations; done += part.generations) {
        part.generation = pass->generation + done;
        part.generations = min64(block_longest_pass(halo->block), pass->generations - done);
        part.counted = pass->counted >> done;
        seconds += run_part(halo, &part);
        for (int64_t i = 0; i < part.generations; i++)
            pass->counts[done + i] = part.counts[i];
        for (int64_t i = part.signed_from; i < part.generations; i++)
            pass->signatures[done + i] = part.signatures[i];
        pass->signed_from = part.signed_from ? done + part.signed_from : pass->signed_from;
    }
    return seconds;
}

void halo_stop(Halo *halo)
{
    await_wave(halo->team, &halo->early);
    await_wave(halo->team, &halo->late);
}

void halo_free(Halo *halo)
{
    if (!halo)
        return;
    halo_stop(halo);
    free(halo->early.exchange);
    free(halo->late.exchange);
    free(halo);
}
