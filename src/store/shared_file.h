/* How several nodes can use one file. This is all that life-mpi assumes of a shared file system.
 *
 * Lustre and GPFS document that they are coherent, as one machine's own disk is: once a call has returned,
 * every node sees its effect. NFS documents much less, in nfs(5) and open(2), and any file system that is not
 * known to be coherent is treated as NFS is:
 *
 *   - A client remembers for up to a minute which file a name leads to, or that it leads to none. It asks the
 *     server again when the directory is opened. So path_refresh comes before a name is looked up. Where
 *     several ranks need the same published file, path_await_agreement also compares what they found. A draft
 *     needs no such comparison, because its name has never been used before (see draft.h).
 *   - A client caches whole pages, and may write a whole page when one byte has changed. Two nodes that write
 *     into one page could thus undo each other's bytes. O_DIRECT bypasses that cache, and NFS accepts it for
 *     any offset and length. So a file with several writers is written only with O_DIRECT.
 *   - What a client has written is on the server's disk only once that client has synced it, and a full disk
 *     may not show before that. So every rank syncs for itself, and all agree that this worked before a file
 *     is published or a checkpoint relies on it.
 *   - A client may take its cached pages for current if the file's times look unchanged. So it drops them
 *     before it reads what another node wrote.
 *   - Renaming, and creating with O_EXCL, are atomic. Locks may be local, missing, or outlive their node, so
 *     no data relies on one.
 *
 * Each kind of file keeps these rules in its own way:
 *
 *   - For a state, rank 0 writes the structure with HDF5 and hands the file over. Then all ranks write, sync
 *     and read back their cells. HDF5 never writes while another rank does.
 *   - Statistics, timings and studies are written likewise. But their rows carry check values or are few, and
 *     are not read back.
 *   - A search's totals and all text files are written and published by rank 0 alone.
 *   - The claim and the stop file are changed by rank 0 alone, and their names are refreshed whenever they
 *     are read.
 *   - For a state that is input, the ranks agree on the name, and check what they read against the checksum.
 */
#pragma once

#include "engine/team.h"
#include "files.h"

/* Whether the directory of `path` is on a file system that is known to be coherent. */
bool path_is_coherent(const char *path);

/* Makes this node forget where the path and its directories lead, and the pages that it has cached of the
 * file. It does nothing on a coherent file system. */
void path_refresh(const char *path);

/* Collective. Waits until the path leads to the same file on all ranks, or to none on all of them. */
bool path_await_agreement(Team *team, const char *path, Error *error);

/* The calls below give false, with errno set, on failure. */

/* Syncs what this node has written, and drops the cached pages, so that the next read shows what the disk
 * holds. */
bool path_sync_and_uncache(const char *path);

/* Call this on a file that this rank has written through the cache and closed. Other nodes may then use the
 * file. */
bool path_hand_over(const char *path);

/* A file that exists at its full size, and in which this rank writes some of the bytes. All zeros is a closed
 * file. */
typedef struct {
    bool is_open, is_coherent;
    bool bypasses_cache; /* every write uses O_DIRECT, and not only the large ones */
    bool has_tried_direct;
    int cached, direct; /* descriptors; the second has O_DIRECT, or is -1 */
    Path path;
} SharedFile;

/* `has_company` says that other nodes use the file at the same time. */
bool shared_file_open(SharedFile *file, const char *path, bool has_company);

/* A transfer of at least LEAST_DIRECT_BYTES goes straight between memory and the disk, if its first byte has
 * the same offset within a page in both. Through the cache, it would take its memory twice, and much more
 * processor time. */
enum { DIRECT_PAGE_BYTES = 4096, LEAST_DIRECT_BYTES = 1 << 18 };

bool shared_file_write(SharedFile *file, const uint8_t *bytes, int64_t count, int64_t offset);
bool shared_file_sync(SharedFile *file);

/* Once all writers have synced, path_sync_and_uncache makes these reads come from the disk. */
bool shared_file_read(SharedFile *file, uint8_t *bytes, int64_t count, int64_t offset);

/* Closing a closed file does nothing. */
bool shared_file_close(SharedFile *file);
