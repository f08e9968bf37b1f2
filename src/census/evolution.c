#include "evolution.h"

/* A poll costs about as much as stepping a few hundred words. */
enum { GENERATIONS_BETWEEN_POLLS = 32 };

enum { RUN_WORDS = 4, RUN_CELLS = 64 * RUN_WORDS, RUN_SHIFT = 8 };
typedef uint64_t Run __attribute__((vector_size(8 * RUN_WORDS), aligned(1), may_alias));

/* Runs are passed only to functions that are inlined, so that the calling convention never matters. */
#pragma GCC diagnostic ignored "-Wpsabi"
#define INLINED static inline __attribute__((always_inline))

static void find_terms(Evolution *evolution, const Stencil *stencil)
{
    bool lives[AROUND + 1][2] = {0}, dies[AROUND + 1][2] = {0};
    for (int cells = 0; cells < NEIGHBOURHOODS; cells++)
        (stencil->next[cells] ? lives : dies)[__builtin_popcount((unsigned)cells)][cells >> CENTRE & 1] =
            true;
    for (int count = 1; count <= AROUND; count++) {
        if (!lives[count][0] && !lives[count][1])
            continue;
        RuleTerm *term = &evolution->terms[evolution->term_count++];
        for (int digit = 0; digit < 4; digit++)
            term->digits[digit] = -(uint64_t)(count >> digit & 1);
        for (int self = 0; self < 2; self++) {
            term->always[self] = -(uint64_t)(lives[count][self] && !dies[count][self]);
            term->depends[self] = -(uint64_t)(lives[count][self] && dies[count][self]);
        }
    }
}

bool evolution_create(Evolution *evolution, const Window *window, Error *error)
{
    *evolution = (Evolution){0};
    find_terms(evolution, window->stencil);
    Bitmap *all[] = {&evolution->cells[0], &evolution->cells[1], &evolution->seen, &evolution->stirred,
                     &evolution->used,     &evolution->due,      &evolution->woken};
    return bitmaps_create(&evolution->memory, all, COUNT_OF(all), window_largest(window->universe), error);
}

void evolution_free(Evolution *evolution)
{
    pages_free(&evolution->memory);
}

/* The runs that are due in the next step. This is a local copy, which no store of cells can change. */
typedef struct {
    uint64_t *runs;
    int64_t first, last, width;
} Waking;

static Waking begin_waking(const Evolution *evolution)
{
    return (Waking){bitmap_words(evolution->woken), INT64_MAX, -1, evolution->window->across.size};
}

/* The runs that were woken become those that are due. Some may lie just outside the window. */
static void end_waking(Evolution *evolution, Waking waking)
{
    evolution->woken = evolution->due;
    evolution->due = (Bitmap)waking.runs;
    evolution->first_due = waking.first;
    evolution->last_due = waking.last;
}

INLINED void wake(Waking *waking, int64_t cell)
{
    int64_t run = cell >> RUN_SHIFT;
    waking->runs[run >> 6] |= UINT64_C(1) << (run & 63);
}

/* Wakes the neighbours of the cells from `first` to `last`, which lie in one run. */
INLINED void wake_around(Waking *waking, int64_t first, int64_t last)
{
    for (int64_t row = -waking->width; row <= waking->width; row += waking->width) {
        wake(waking, row + first - 1);
        wake(waking, row + first + (last - first) / 2);
        wake(waking, row + last + 1);
    }
    waking->first = min64(waking->first, (first - 1 - waking->width) >> RUN_SHIFT);
    waking->last = max64(waking->last, (last + 1 + waking->width) >> RUN_SHIFT);
}

/* The neighbours of a cell at a seam of the torus lie at the other end of the window. */
INLINED void wake_across_seams(Waking *waking, const Window *window, int64_t word, uint64_t cells)
{
    for (cells &= window_edge_cells(window, word, 1); cells; cells &= cells - 1) {
        CellIndex around[AROUND];
        window_around(window, (CellIndex)(64 * word + __builtin_ctzll(cells)), around);
        for (int i = 0; i < AROUND; i++) {
            wake(waking, around[i]);
            waking->first = min64(waking->first, around[i] >> RUN_SHIFT);
            waking->last = max64(waking->last, around[i] >> RUN_SHIFT);
        }
    }
}

static bool has_seams(const Window *window)
{
    return window->down.wraps || window->across.wraps;
}

static void clear(Evolution *evolution, const Window *window)
{
    int64_t words = window->most_words;
    FOR_EACH_SET (word, evolution->used, words) {
        bitmap_words(evolution->cells[0])[word] = 0;
        bitmap_words(evolution->cells[1])[word] = 0;
        bitmap_words(evolution->seen)[word] = 0;
        bitmap_words(evolution->stirred)[word] = 0;
    }
    memset(evolution->used, 0, (size_t)divide_up(words, 8));
    for (int64_t i = evolution->first_due >> 6; i <= evolution->last_due >> 6; i++)
        bitmap_words(evolution->due)[i] = 0;
    evolution->window = window;
    evolution->generation = evolution->populations[0] = evolution->populations[1] = 0;
}

INLINED void add_cells(Evolution *evolution, Waking *waking, int64_t word, uint64_t cells)
{
    if (!cells)
        return;
    bitmap_words(evolution->cells[0])[word] |= cells;
    bitmap_words(evolution->seen)[word] |= cells;
    bitmap_words(evolution->used)[word >> 6] |= UINT64_C(1) << (word & 63);
    wake_around(waking, 64 * word + __builtin_ctzll(cells), 64 * word + 63 - __builtin_clzll(cells));
    if (has_seams(evolution->window))
        wake_across_seams(waking, evolution->window, word, cells);
}

FOR_EACH_CPU void evolution_start(Evolution *evolution, const Window *window)
{
    clear(evolution, window);
    Waking waking = begin_waking(evolution);
    FOR_EACH_SET (word, window->occupied, window_words(window))
        add_cells(evolution, &waking, word, bitmap_words(window->state)[word]);
    end_waking(evolution, waking);
}

void evolution_start_with(Evolution *evolution, const Window *window, CellList cells)
{
    clear(evolution, window);
    Waking waking = begin_waking(evolution);
    for (int64_t i = 0; i < cells.count; i++)
        add_cells(evolution, &waking, cells.at[i] / 64, UINT64_C(1) << cells.at[i] % 64);
    end_waking(evolution, waking);
    evolution->counts = true;
    evolution->populations[0] = cells.count;
}

void evolution_remove(Evolution *evolution, CellList cells)
{
    for (int64_t i = 0; i < cells.count; i++) {
        bitmap_remove(evolution->cells[0], cells.at[i]);
        bitmap_remove(evolution->cells[1], cells.at[i]);
        bitmap_remove(evolution->seen, cells.at[i]);
        bitmap_remove(evolution->stirred, cells.at[i]);
    }
}

/* A number from 0 to 3 for each cell of a run. */
typedef struct {
    Run ones, twos;
} SumOfThree;

INLINED SumOfThree add_three(Run a, Run b, Run c)
{
    return (SumOfThree){a ^ b ^ c, (a & b) | (c & (a ^ b))};
}

/* The sums of each cell and its two neighbours in the row, for a run that begins at any cell. */
INLINED SumOfThree sum_along_row(const uint8_t *cells, int64_t first)
{
    uint64_t shift = (uint64_t)(first - 1) & 7;
    const uint8_t *bytes = cells + ((first - 1) >> 3);
    Run low = *(const Run *)bytes, high = *(const Run *)(bytes + 8);
    Run west = low >> shift | high << 1 << (63 - shift), beyond = high >> shift;
    return add_three(west, west >> 1 | beyond << 63, west >> 2 | beyond << 62);
}

INLINED bool run_is_empty(Run run)
{
    return !(run[0] | run[1] | run[2] | run[3]);
}

/* The next generation of a run, which is wrong for the cells in the window's first and last lines. */
INLINED Run next_run(const Evolution *evolution, const uint8_t *cells, int64_t first, int64_t width)
{
    SumOfThree above = sum_along_row(cells, first - width), level = sum_along_row(cells, first),
               below = sum_along_row(cells, first + width);
    SumOfThree ones = add_three(above.ones, level.ones, below.ones);
    SumOfThree twos = add_three(above.twos, level.twos, below.twos);
    Run carry = ones.twos & twos.ones, self = *(const Run *)(cells + first / 8), lives = {0}, undecided = {0};
    const Run digits[] = {ones.ones, ones.twos ^ twos.ones, twos.twos ^ carry, twos.twos & carry};
    for (const RuleTerm *term = evolution->terms; term < evolution->terms + evolution->term_count; term++) {
        Run has_count = ~((digits[0] ^ term->digits[0]) | (digits[1] ^ term->digits[1]) |
                          (digits[2] ^ term->digits[2]) | (digits[3] ^ term->digits[3]));
        lives |= has_count & ((term->always[0] & ~self) | (term->always[1] & self));
        undecided |= has_count & ((term->depends[0] & ~self) | (term->depends[1] & self));
    }
    if (run_is_empty(undecided))
        return lives;
    uint64_t decided[RUN_WORDS] = {0};
    for (int64_t i = 0; i < RUN_WORDS; i++)
        for (uint64_t bits = undecided[i]; bits; bits &= bits - 1) {
            int64_t bit = __builtin_ctzll(bits), west = first + 64 * i + bit - 1;
            decided[i] |= (uint64_t)stencil_next(evolution->window->stencil, bitmap_peek(cells, west - width),
                                                 bitmap_peek(cells, west), bitmap_peek(cells, west + width))
                          << bit;
        }
    return lives | (Run){decided[0], decided[1], decided[2], decided[3]};
}

/* Corrects the next generation of a word in the window's first and last lines. */
static uint64_t mend_edge(const Window *window, const uint8_t *cells, int64_t word, uint64_t next)
{
    uint64_t edge = window_edge_cells(window, word, 1);
    next &= ~edge;
    for (edge &= has_seams(window) ? bit_range(0, window_area(window) - 64 * word) : 0; edge;
         edge &= edge - 1) {
        CellIndex around[AROUND];
        if (!window_around(window, (CellIndex)(64 * word + __builtin_ctzll(edge)), around))
            continue;
        int neighbourhood = 0;
        for (int i = 0; i < AROUND; i++)
            neighbourhood |= bitmap_has(cells, around[i]) << i;
        next |= window->stencil->next[neighbourhood] ? edge & -edge : 0;
    }
    return next;
}

INLINED int64_t run_population(Run run)
{
    return __builtin_popcountll(run[0]) + __builtin_popcountll(run[1]) + __builtin_popcountll(run[2]) +
           __builtin_popcountll(run[3]);
}

/* The bitmap that gets the next generation holds the one before the present until then. */
INLINED void update_run(Evolution *evolution, const Window *window, Waking *waking, int64_t run)
{
    int64_t parity = evolution->generation & 1, first = run * RUN_CELLS, word = run * RUN_WORDS;
    const uint8_t *present = evolution->cells[parity];
    Run next = next_run(evolution, present, first, waking->width);
    bool is_at_edge = !window_is_inside(window, first, RUN_CELLS, 1);
    if (is_at_edge && (has_seams(window) || !run_is_empty(next)))
        next = (Run){mend_edge(window, present, word, next[0]), mend_edge(window, present, word + 1, next[1]),
                     mend_edge(window, present, word + 2, next[2]),
                     mend_edge(window, present, word + 3, next[3])};
    Run *target = (Run *)evolution->cells[!parity] + run, changes = next ^ *target;
    /* Generation 0 has no past, so all its cells count as changed in the first step. */
    Run news = changes;
    if (!evolution->generation)
        news |= ((const Run *)present)[run];
    if (run_is_empty(news))
        return;
    if (evolution->counts)
        evolution->populations[!parity] += run_population(next) - run_population(*target);
    *target = next;
    ((Run *)evolution->seen)[run] |= next;
    if (evolution->generation)
        ((Run *)evolution->stirred)[run] |= changes;
    const uint64_t words[] = {news[0], news[1], news[2], news[3]};
    uint64_t changed = (words[0] != 0) | (words[1] != 0) << 1 | (words[2] != 0) << 2 | (words[3] != 0) << 3;
    bitmap_words(evolution->used)[word >> 6] |= changed << (word & 63);
    int64_t low = __builtin_ctzll(changed), high = 63 - __builtin_clzll(changed);
    wake_around(waking, first + 64 * low + __builtin_ctzll(words[low]),
                first + 64 * high + 63 - __builtin_clzll(words[high]));
    for (int64_t i = low; is_at_edge && has_seams(window) && i <= high; i++)
        wake_across_seams(waking, window, word + i, words[i]);
}

FOR_EACH_CPU bool evolution_step(Evolution *evolution, Error *error)
{
    const Window window = *evolution->window;
    int64_t runs = divide_up(window_area(&window), RUN_CELLS);
    uint64_t *due = bitmap_words(evolution->due);
    Waking waking = begin_waking(evolution);
    for (int64_t i = evolution->first_due >> 6, last = evolution->last_due >> 6; i <= last; i++) {
        if (!due[i])
            continue;
        for (uint64_t set = due[i] & bit_range(-64 * i, runs - 64 * i); set; set &= set - 1)
            update_run(evolution, &window, &waking, 64 * i + __builtin_ctzll(set));
        due[i] = 0;
    }
    end_waking(evolution, waking);
    return ++evolution->generation % GENERATIONS_BETWEEN_POLLS || window_poll(&window, error);
}
