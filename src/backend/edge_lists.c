/* The edges of a sparse block, which are sent as lists of words. edges.h gives the reason. */
#include "edges.h"

#include <stdlib.h>
#include <string.h>

void edges_note_loss(Edges *edges, const BlockPlan *plan, const Error *error)
{
    if (!edges->is_lost && plan->on_loss)
        plan->on_loss(plan->owner, error);
    edges->is_lost = true;
}

void edge_list_add(Edges *edges, const BlockPlan *plan, EdgeList *list, EdgeWord word)
{
    Error error;
    if (!APPEND(&error, list->words, list->count, list->room, word))
        edges_note_loss(edges, plan, &error);
}

void edges_free_lists(Edges *edges)
{
    for (int part = 0; part < FRAME_PARTS; part++) {
        free(edges->own_lists[part].words);
        free(edges->ghost_lists[part].words);
    }
}

int frame_part_of(Piece piece)
{
    static const int parts[PIECE_COUNT] = {
        [PIECE_NORTH] = SIDE_NORTH,
        [PIECE_SOUTH] = SIDE_SOUTH,
        [PIECE_WEST] = SIDE_WEST,
        [PIECE_EAST] = SIDE_EAST,
        [PIECE_NORTH_WEST] = SIDE_COUNT + CORNER_NORTH_WEST,
        [PIECE_NORTH_EAST] = SIDE_COUNT + CORNER_NORTH_EAST,
        [PIECE_SOUTH_WEST] = SIDE_COUNT + CORNER_SOUTH_WEST,
        [PIECE_SOUTH_EAST] = SIDE_COUNT + CORNER_SOUTH_EAST,
    };
    return parts[piece];
}

/* Returns the number of bits in a part. The last word of a strip may have further bits, which hold no
 * cells. */
static int64_t bits_in(const Edges *edges, FramePart part)
{
    return edges->shape.bitplanes * part.cells.rows * part.width;
}

static bool has_frames(const Edges *edges)
{
    return edges->pages.words != NULL;
}

/* The word that this gives is shifted so that its bit 0 is a live cell. Its position is then certain to lie
 * in the part. */
bool edges_next_word(const Edges *edges, const FramePart *part, int64_t *cursor, EdgeWord *word)
{
    *word = (EdgeWord){0};
    if (!has_frames(edges)) {
        const EdgeList *list = &(part->is_ghost ? edges->ghost_lists : edges->own_lists)[part->index];
        TRY(*cursor < list->count);
        *word = list->words[(*cursor)++];
    }
    for (int64_t end = bits_in(edges, *part); !word->bits; *cursor += 64) {
        TRY(*cursor < end);
        *word = (EdgeWord){*cursor, part->bits[*cursor / 64] & low_bits(end - *cursor)};
    }
    int skipped = __builtin_ctzll(word->bits);
    *word = (EdgeWord){word->position + skipped, word->bits >> skipped};
    return true;
}

static EdgeList *list_of(Edges *edges, const FramePart *part)
{
    return &(part->is_ghost ? edges->ghost_lists : edges->own_lists)[part->index];
}

void edges_remove_word(Edges *edges, const FramePart *part, int64_t *cursor)
{
    if (has_frames(edges)) {
        part->bits[*cursor / 64 - 1] = 0;
        return;
    }
    EdgeList *list = list_of(edges, part);
    list->count--;
    (*cursor)--;
    list->words[*cursor] = list->words[list->count];
}

void edges_clear_frame_part(const Edges *edges, const FramePart *part)
{
    memset(part->bits, 0, (size_t)words_for(bits_in(edges, *part)) * sizeof *part->bits);
}

void edges_add_word(Edges *edges, const BlockPlan *plan, const FramePart *part, EdgeWord word)
{
    int64_t count = 64 - __builtin_clzll(word.bits);
    if (!has_frames(edges))
        edge_list_add(edges, plan, list_of(edges, part), word);
    else
        bits_put(part->bits, word.position, count, bits_get(part->bits, word.position, count) | word.bits);
}

static void list_frame(Edges *edges, const BlockPlan *plan, int index)
{
    FramePart part = edges_part(edges, &edges->own, index);
    EdgeWord word;
    edges->own_lists[index].count = 0;
    for (int64_t cursor = 0; edges_next_word(edges, &part, &cursor, &word);)
        edge_list_add(edges, plan, &edges->own_lists[index], word);
}

static void fill_frame(Edges *edges, const BlockPlan *plan, int index)
{
    FramePart part = edges_part(edges, &edges->ghost, index);
    const EdgeList *list = &edges->ghost_lists[index];
    edges_clear_frame_part(edges, &part);
    for (int64_t i = 0; i < list->count; i++)
        edges_add_word(edges, plan, &part, list->words[i]);
}

void edges_pack(Edges *edges, const BlockPlan *plan)
{
    for (int part = 0; part < FRAME_PARTS; part++) {
        if (has_frames(edges))
            list_frame(edges, plan, part);
        const EdgeList *list = &edges->own_lists[part];
        Packet *packet = &edges->own_packets[part];
        packet->count = list->count;
        for (int64_t i = 0; i < min64(list->count, PACKET_WORDS); i++)
            packet->first[i] = list->words[i];
        edges->ghost_lists[part].count = 0;
    }
}

void edges_unpack(Edges *edges, const BlockPlan *plan)
{
    for (int part = 0; part < FRAME_PARTS; part++) {
        const Packet *packet = &edges->ghost_packets[part];
        for (int64_t i = 0; i < min64(packet->count, PACKET_WORDS); i++)
            edge_list_add(edges, plan, &edges->ghost_lists[part], packet->first[i]);
        if (has_frames(edges))
            fill_frame(edges, plan, part);
    }
}
