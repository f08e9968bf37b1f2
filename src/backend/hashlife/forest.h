/* The forest stores the squares that quadtrees are made of. A square of level n has 2^n x 2^n cells. It is
 * either a leaf, or a node with four quarters. Equal squares are stored once, so two squares are equal if
 * their numbers are.
 *
 * Making a square never asks for memory. A caller first calls forest_make_room(), and only in that call may
 * the arrays move, or garbage be collected. */
#pragma once

#include "base/memory.h"
#include "leaf.h"
#include "model/geometry.h"

#include <string.h>

/* Leaves and nodes are numbered separately. The number 0 is empty space on every level. */
typedef uint32_t SquareId;
#define NO_RESULT UINT32_MAX

/* A root's level is at most HIGHEST_ROOT_LEVEL, and a step puts two more levels around the root. */
enum { HIGHEST_ROOT_LEVEL = 34, LEVELS = HIGHEST_ROOT_LEVEL + 3 };

/* The result of a node of level n is its middle square, 2^(n - 2) generations later. That is as far ahead as
 * the node's own cells can tell. The short result is the middle square after short_generations, which is the
 * last smaller number of generations that was asked for. */
typedef struct {
    SquareId quarters[4]; /* north-west, north-east, south-west, south-east */
    SquareId result, short_result;
    uint32_t short_generations;
    uint8_t level;
    uint8_t private_quarters; /* a bit for each; see cells.c */
    bool is_in_batch;         /* see step.c */
} QuadNode;

/* A square, and where its top-left cell lies. */
typedef struct {
    SquareId id;
    int level;
    int64_t row, column;
} Square;

typedef struct {
    uint32_t hash;
    SquareId id; /* 0 in a free slot */
} Slot;

/* A hash table is followed by so many free slots, so that a step can read so many slots from any slot on. */
enum { GUESSED_SLOTS = 3 };

/* A shelf holds all leaves or all nodes. It has an array of them, and an open-addressed hash table with two
 * slots for each item. */
typedef struct {
    Pages items, slots;
    int64_t item_bytes, capacity, unused;

    /* `kept` has a bit for each item that the last collection kept. New items take the other numbers in
     * order. next_word is the next word of `kept` to look at. */
    Pages kept;
    int64_t next_word;
    uint64_t free_bits; /* the numbers still free in the word before next_word */

    /* While the table is rebuilt: the old one, how far it has been read, and whether garbage is left out. */
    Pages old_slots;
    int64_t old_slots_read;
    bool drops_garbage;
} Shelf;

/* A step works on a batch of nodes on each level, and needs nine and then four smaller nodes for each. It
 * pins those, so that a collection keeps them. */
enum { BATCH_NODES = 64, PINS_PER_LEVEL = (9 + 4) * BATCH_NODES };

typedef struct {
    int64_t count;
    SquareId ids[PINS_PER_LEVEL];
} Pins;

typedef enum { NOT_COLLECTED, COLLECTED_WITH_RESULTS, COLLECTED_WITHOUT_RESULTS } Collected;

typedef struct {
    SquareId id;
    bool keeps_results;
} Visit;

typedef struct {
    Shelf leaves, nodes;
    int64_t most_bytes;

    /* A collection keeps these nodes, with their results and all that they are made of. */
    Square root;
    SquareId landmark; /* an earlier root, or NO_RESULT; see hashlife.c */
    Pins pins[LEVELS];

    int64_t collections; /* their count; after each, a number may stand for another square */
    bool is_busy;        /* forest_make_room has yet to finish */
    Collected collected; /* how far forest_make_room has gone to find the room that is wanted */
    int visit_count;
    Visit visits[2 + LEVELS * (PINS_PER_LEVEL + 6)]; /* the nodes that are kept, but not yet looked into */
} Forest;

/* Makes an empty forest that may take so many bytes. It fails if memory is short. Start the forest as {0},
 * and pass it to forest_free after a failure too. */
bool forest_create(Forest *forest, int64_t most_bytes, Error *error);
void forest_free(Forest *forest);
int64_t forest_bytes(const Forest *forest);

/* With room for so many squares, a step can take a batch through a stage, and a write can change a leaf. */
enum { SPARE_SQUARES = 512 };

static inline bool forest_has_room(const Forest *forest)
{
    return !forest->is_busy && min64(forest->leaves.unused, forest->nodes.unused) >= SPARE_SQUARES;
}

typedef enum { WORK_DONE, WORK_OUT_OF_TIME, WORK_OUT_OF_MEMORY } WorkEnd;

/* Makes room for so many leaves and nodes, besides the spare squares. It takes more memory if it may, and
 * otherwise collects garbage. That can take seconds, so it stops at the deadline, and the next call goes on
 * from there. In between, squares can be read but not made. */
WorkEnd forest_make_room(Forest *forest, int64_t leaves, int64_t nodes, double deadline);

static inline QuadNode *forest_node(const Forest *forest, SquareId id)
{
    return (QuadNode *)forest->nodes.items.words + id;
}

static inline Leaf *forest_leaf(const Forest *forest, SquareId id)
{
    return (Leaf *)forest->leaves.items.words + id;
}

static inline Region square_region(Square square)
{
    return (Region){square.row, square.column, INT64_C(1) << square.level, INT64_C(1) << square.level};
}

static inline Square square_quarter(const Forest *forest, Square square, int quarter)
{
    int64_t half = INT64_C(1) << (square.level - 1);
    return (Square){forest_node(forest, square.id)->quarters[quarter], square.level - 1,
                    square.row + quarter / 2 * half, square.column + quarter % 2 * half};
}

/* The functions that make squares are inline, since a step does little else. */

/* Takes an unused number from a shelf, which must have room. */
static inline SquareId shelf_take(Shelf *shelf)
{
    while (!shelf->free_bits)
        shelf->free_bits = ~shelf->kept.words[shelf->next_word++];
    int64_t id = 64 * (shelf->next_word - 1) + __builtin_ctzll(shelf->free_bits);
    shelf->free_bits &= shelf->free_bits - 1;
    shelf->unused--;
    return (SquareId)id;
}

/* The slots are in the order of their hashes, so rebuilding a table reads and writes memory in order. */
static inline Slot *shelf_first_slot(const Shelf *shelf, uint32_t hash)
{
    return (Slot *)shelf->slots.words + (hash * (uint64_t)shelf->capacity >> 31);
}

static inline Slot *shelf_next_slot(const Shelf *shelf, Slot *slot)
{
    Slot *first = (Slot *)shelf->slots.words;
    return slot + 1 == first + 2 * shelf->capacity ? first : slot + 1;
}

/* Hashes 16 bytes by one wide multiplication. The salt keeps a factor from being 0 for likely cells. */
static inline uint64_t hash_pair(const void *bytes, uint64_t salt)
{
    uint64_t pair[2];
    memcpy(pair, bytes, sizeof pair);
    __extension__ unsigned __int128 product =
        (unsigned __int128)(pair[0] ^ mix64(salt)) * (pair[1] ^ mix64(~salt));
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint32_t hash_finish(uint64_t sum)
{
    return (uint32_t)(sum * 0x9E3779B97F4A7C15U >> 32);
}

/* The same four numbers may stand for four leaves or for four nodes. The hash's last bit tells those
 * apart. */
static inline uint32_t node_hash(int level, const SquareId quarters[4])
{
    return (hash_finish(hash_pair(quarters, 0)) & ~1U) | (level == LEAF_LEVEL + 1);
}

static inline bool quarters_differ(const SquareId a[4], const SquareId b[4])
{
    uint64_t first[2], second[2];
    memcpy(first, a, sizeof first);
    memcpy(second, b, sizeof second);
    return ((first[0] ^ second[0]) | (first[1] ^ second[1])) != 0;
}

static inline uint32_t leaf_hash(const Leaf *leaf)
{
    uint64_t sum = 0;
#pragma GCC unroll 8
    for (uint64_t word = 0; word < LEAF_SIDE; word += 4)
        sum += hash_pair(leaf->words + word, word);
    return hash_finish(sum);
}

static inline QuadNode node_of(int level, const SquareId quarters[4])
{
    return (QuadNode){.quarters = {quarters[0], quarters[1], quarters[2], quarters[3]},
                      .result = NO_RESULT,
                      .level = (uint8_t)level};
}

/* forest_find_node and forest_find_leaf return the number of the square with these contents and this hash,
 * and store the square if it is new. A new square gets the number `taken`, which came from shelf_take, or a
 * fresh number if `taken` is 0. */
static inline SquareId forest_find_node(Forest *forest, int level, const SquareId quarters[4], uint32_t hash,
                                        SquareId taken)
{
    if (!(quarters[0] | quarters[1] | quarters[2] | quarters[3]))
        return 0;
    Slot *slot = shelf_first_slot(&forest->nodes, hash);
    for (; slot->id; slot = shelf_next_slot(&forest->nodes, slot))
        if (slot->hash == hash && !quarters_differ(forest_node(forest, slot->id)->quarters, quarters))
            return slot->id;
    SquareId id = taken ? taken : shelf_take(&forest->nodes);
    *slot = (Slot){hash, id};
    *forest_node(forest, id) = node_of(level, quarters);
    return id;
}

static inline bool leaves_differ(const Leaf *a, const Leaf *b)
{
    uint32_t differences = 0;
    for (int word = 0; word < LEAF_SIDE; word++)
        differences |= a->words[word] ^ b->words[word];
    return differences != 0;
}

static inline SquareId forest_find_leaf(Forest *forest, const Leaf *leaf, uint32_t hash, SquareId taken)
{
    if (!leaves_differ(leaf, &(Leaf){0}))
        return 0;
    Slot *slot = shelf_first_slot(&forest->leaves, hash);
    for (; slot->id; slot = shelf_next_slot(&forest->leaves, slot))
        if (slot->hash == hash && !leaves_differ(leaf, forest_leaf(forest, slot->id)))
            return slot->id;
    SquareId id = taken ? taken : shelf_take(&forest->leaves);
    *slot = (Slot){hash, id};
    *forest_leaf(forest, id) = *leaf;
    return id;
}

static inline SquareId forest_join(Forest *forest, int level, const SquareId quarters[4])
{
    return forest_find_node(forest, level, quarters, node_hash(level, quarters), 0);
}

/* Returns the node of this level that lies in the middle of four nodes of the same level. */
SquareId forest_middle(Forest *forest, int level, const SquareId around[4]);

/* These return the same cells around the same centre. forest_enlarged puts them in a node of the next level,
 * and forest_trimmed in the smallest node that holds them. */
Square forest_enlarged(Forest *forest, Square square);
Square forest_trimmed(Forest *forest, Square square);
