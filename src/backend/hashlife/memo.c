/* The hash table behind memo.h. */
#include "memo.h"

#include "base/arithmetic.h"
#include "base/heartbeat.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_ROOM = 256 };

/* The entry with this question, or the free one where it would go. */
static MemoEntry *entry_for(const Memo *memo, Question question)
{
    const uint64_t *words = question.words;
    for (uint64_t index = mix64(words[0] + mix64(words[1] + 3 * words[2]));; index++) {
        MemoEntry *entry = &memo->entries[index & (uint64_t)(memo->room - 1)];
        if (!entry->question.words[0] || memcmp(&entry->question, &question, sizeof question) == 0)
            return entry;
    }
}

int64_t memo_recall(const Memo *memo, Question question)
{
    const MemoEntry *entry = memo->entries ? entry_for(memo, question) : NULL;
    return entry && entry->question.words[0] ? entry->answer : -1;
}

static bool grow(Memo *memo)
{
    Memo larger = *memo;
    larger.room = max64(2 * memo->room, FIRST_ROOM);
    TRY(larger.room * (int64_t)sizeof(MemoEntry) <= memo->most_bytes);
    TRY(larger.entries = memory_allocate(larger.room, sizeof(MemoEntry), &(Error){0}));
    heartbeat();
    for (int64_t i = 0; i < memo->room; i++)
        if (memo->entries[i].question.words[0])
            *entry_for(&larger, memo->entries[i].question) = memo->entries[i];
    free(memo->entries);
    *memo = larger;
    return true;
}

int64_t memo_note(Memo *memo, Question question, int64_t answer)
{
    if (memo->count >= memo->room / 4 * 3 && !grow(memo)) {
        memo_clear(memo);
        return answer;
    }
    *entry_for(memo, question) = (MemoEntry){question, answer};
    memo->count++;
    return answer;
}

void memo_clear(Memo *memo)
{
    free(memo->entries);
    memo->entries = NULL;
    memo->count = memo->room = 0;
}
