/* Writes and reads the states that hold a tree. Only rank 0 has one to write. A tree is small beside the
 * cells that it stands for, so it is written at once, and every rank that needs it reads all of it. */
#include "tree.h"

#include "engine/trees.h"
#include "store/shared_file.h"

#include <stdlib.h>
#include <string.h>

#define LEAVES "tree/leaves"
#define NODES "tree/nodes"

bool tree_state_is_wanted(const LiveState *state)
{
    return state->provenance->universe.boundary == BOUNDARY_OPEN &&
           team_any(state->team, block_is_large_tree(state->block));
}

bool tree_state_measure(const LiveState *state, int64_t *bytes, Error *error)
{
    PackedTree counts = {0};
    TRY(team_root_does(state->team, quadtree_count_squares(block_quadtree(state->block), &counts, error),
                       error));
    *bytes = packed_tree_bytes(&counts);
    team_broadcast(state->team, bytes, sizeof *bytes);
    return true;
}

static bool write_file(const FileDraft *draft, const LiveState *state, const PackedTree *tree, Error *error)
{
    Provenance provenance = *state->provenance;
    provenance.is_version_4 = true;
    HdfFile file;
    hdf_create(&file, draft, STATE_FORMAT, &provenance, packed_tree_bytes(tree));
    hdf_put_number(&file, "generation", state->generation);
    hdf_put_number(&file, "population", quadtree_population(block_quadtree(state->block)));
    hdf_put_number(&file, "origin_row", state->box.row - PLANE_ORIGIN);
    hdf_put_number(&file, "origin_column", state->box.column - PLANE_ORIGIN);
    hdf_put_number(&file, "box_rows", state->box.rows);
    hdf_put_number(&file, "box_columns", state->box.columns);
    hdf_put_number(&file, "tree_row", tree->row);
    hdf_put_number(&file, "tree_column", tree->column);
    hdf_put_text(&file, TREE_CHECKSUM,
                 packed_tree_checksum(tree, state->generation, &provenance.universe).text);
    hdf_put_array(&file, NODES, HDF_INT64, 2, (int64_t[]){tree->node_count, PACKED_NODE_FIELDS}, tree->nodes);
    hdf_put_array(&file, LEAVES, HDF_BYTE, 3, (int64_t[]){tree->leaf_count, LEAF_SIDE, LEAF_SIDE / 8},
                  tree->leaves);
    return hdf_close(&file, error) && (path_sync_and_uncache(draft_path(draft).text) ||
                                       fail_errno(error, "cannot write %s", draft->path.text));
}

void tree_state_read_header(HdfFile *file, StateHeader *header)
{
    Region box = {hdf_get_number(file, "origin_row"), hdf_get_number(file, "origin_column"),
                  hdf_get_number(file, "box_rows"), hdf_get_number(file, "box_columns")};
    if (header->provenance.universe.boundary == BOUNDARY_OPEN && !region_is_empty(box) &&
        region_holds((Region){-PLANE_ORIGIN, -PLANE_ORIGIN, 2 * PLANE_ORIGIN, 2 * PLANE_ORIGIN}, box))
        header->box = region_moved(box, PLANE_ORIGIN, PLANE_ORIGIN);
    else
        hdf_reject(file, "its tree does not lie on the plane");
}

/* Reads the tree's arrays, and checks them against the checksum. Call packed_tree_free after a failure
 * too. */
static StoredTree read_tree(HdfFile *file, const StateHeader *header)
{
    StoredTree stored = {.box = header->box, .population = header->population};
    HdfDataset leaves = hdf_open_dataset(file, LEAVES, HDF_BYTE, 3);
    HdfDataset nodes = hdf_open_dataset(file, NODES, HDF_INT64, 2);
    if (leaves.shape[1] != LEAF_SIDE || leaves.shape[2] != LEAF_SIDE / 8 ||
        nodes.shape[1] != PACKED_NODE_FIELDS)
        hdf_reject(file, "its /tree has the wrong shape");
    stored.packed = (PackedTree){.row = hdf_get_number(file, "tree_row"),
                                 .column = hdf_get_number(file, "tree_column"),
                                 .leaf_count = leaves.shape[0],
                                 .node_count = nodes.shape[0],
                                 .leaves = hdf_get_array(file, &leaves),
                                 .nodes = hdf_get_array(file, &nodes)};
    const Universe *universe = &header->provenance.universe;
    if (hdf_ok(file) && strcmp(packed_tree_checksum(&stored.packed, header->generation, universe).text,
                               header->checksum.text) != 0)
        hdf_reject(file, "its tree does not match its checksum");
    return stored;
}

static bool reads_back(const char *path, Error *error)
{
    StateHeader header;
    TRY(state_read_header(path, &header, error));
    HdfFile file;
    hdf_open(&file, path, HDF_READ_APART, NULL);
    StoredTree stored = read_tree(&file, &header);
    packed_tree_free(&stored.packed);
    state_header_free(&header);
    return hdf_close(&file, error);
}

/* On rank 0. */
static bool write_tree(const FileDraft *draft, const LiveState *state, Error *error)
{
    PackedTree tree;
    bool ok =
        quadtree_pack(block_quadtree(state->block), &tree, error) && write_file(draft, state, &tree, error);
    packed_tree_free(&tree);
    TRY(ok);
    return reads_back(draft_path(draft).text, error) || explain_wrong_read_back(draft, error);
}

bool tree_state_write(const FileDraft *draft, const LiveState *state, CellSum *sum, Error *error)
{
    *sum = (CellSum){.population = state->block ? (uint64_t)block_population(state->block) : 0};
    team_broadcast(state->team, sum, sizeof *sum);
    return team_root_does(state->team, write_tree(draft, state, error), error);
}

/* Where a tree that is read goes: into `tree` if that is set, or else into `block`. With neither, it is only
 * checked. */
typedef struct {
    Quadtree *tree;
    Block *block;
    const Decomposition *cut;
} Target;

static bool read_into(Team *team, const char *path, StateHeader *header, Target target, CellSum *sum,
                      Error *error)
{
    HdfFile file;
    hdf_open(&file, path, HDF_READ_APART, team);
    bool is_needed = target.tree || target.block || team_is_root(team), ok = true;
    StoredTree stored = is_needed ? read_tree(&file, header) : (StoredTree){0};
    if (is_needed && hdf_ok(&file)) {
        *sum = (CellSum){packed_tree_sum(&stored.packed), (uint64_t)header->population};
        ok = target.tree ? stored_tree_unpack(&stored, target.tree, error)
                         : stored_tree_load(&stored, target.block, target.cut, team->rank, error);
    }
    packed_tree_free(&stored.packed);
    if (stored.is_corrupt)
        hdf_reject(&file, "%s", error->message);
    bool is_sound = hdf_close(&file, error);
    header->verdict = file.verdict;
    team_broadcast(team, sum, sizeof *sum);
    return is_sound && team_agree(team, ok, error);
}

bool tree_state_load(Team *team, const char *path, StateHeader *header, const Decomposition *cut,
                     Block *block, CellSum *sum, Error *error)
{
    return read_into(team, path, header, (Target){.block = block, .cut = cut}, sum, error);
}

static bool read_region(void *tree, Region region, uint64_t *cells, int64_t pitch, Error *error)
{
    (void)error;
    quadtree_read(tree, region, cells, pitch);
    return true;
}

static bool next_occupied(void *tree, int64_t *cursor, Region *region)
{
    return quadtree_next_occupied(tree, cursor, region);
}

bool tree_state_open(Team *team, const char *path, StateHeader *header, SavedState *saved, Error *error)
{
    saved->tree = quadtree_create(0, error);
    saved->reader = (RegionReader){read_region, saved->tree, next_occupied};
    return team_agree(team, saved->tree != NULL, error) &&
           read_into(team, path, header, (Target){.tree = saved->tree}, &saved->sum, error);
}
