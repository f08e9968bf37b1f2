/* The roster converts between a member's number and its values in the study's lists. roster.c explains the
 * numbering. No call here is collective. */
#pragma once

#include "config/study_request.h"
#include "config/together.h"
#include "store/table/study/study_file.h"

/* Refuses lists that give more members than a study or a search can have. */
bool roster_check_size(const Lists *lists, bool keeps_members, Error *error);

/* Numbers the members: fills in the header's `growth`, `steps` and `members`. If there is an `earlier`
 * header, the lists must begin with its values, and its members keep their numbers. */
bool roster_number(StudyHeader *header, const StudyHeader *earlier, Error *error);

/* A member's index into each list. */
typedef struct {
    int64_t of[MOST_LISTS];
} Choices;

Choices roster_choices(const StudyHeader *header, int64_t member);

/* Whether each index lies within its list. */
bool roster_has(const Lists *lists, const Choices *choices);

/* The reverse of roster_choices. */
int64_t roster_member(const StudyHeader *header, const Choices *choices);

/* How many consecutive members, from this one on, differ only in start.seed. */
int64_t roster_seeds_left(const StudyHeader *header, int64_t member);

/* A combination as text: the indices into all lists but that of start.seed, with spaces between them. */
typedef struct {
    char text[MOST_LISTS * 9];
} Combination;

Combination roster_combination(const Lists *lists, const Choices *choices);

/* The reverse of roster_combination, with the index 0 for the seed. It stops at the first character that is
 * not part of a combination. */
Choices roster_parse_combination(const char *text);

/* The index that is chosen in a setting's list, or 0 if the setting has no list. */
int64_t roster_choice(const Lists *lists, const Choices *choices, const Setting *setting);

/* Chooses `index` in a setting's list, and in the lists that are tied to that list. It does nothing if the
 * setting has no list. */
void roster_choose(const Lists *lists, Choices *choices, const Setting *setting, int64_t index);

/* How many rules each pattern is run with. */
int64_t roster_rules_per_pattern(const Lists *lists);

/* The index into the header's models. */
int64_t roster_model(const Lists *lists, const Choices *choices);

/* Whether two members have the same settings but for the seed. */
bool roster_differ_by_seed(const Lists *lists, const Choices *first, const Choices *second);

/* Overrides the request's settings with the chosen values. The request's preview shows them only after
 * request_refresh. */
bool roster_apply(const Lists *lists, const Choices *choices, Request *request, Error *error);

/* The chosen values for a message, such as "universe.size = 256, start.seed = 7". */
Excerpt roster_describe(const Lists *lists, const Choices *choices);

/* A member's weight estimates its work as its cells times its generations, as far as the lists vary those.
 * The weight is `scale` times the member's value in each list, raised to that list's power. The power is 2
 * for the size, 1 for the rows, the columns and the generations, and 0 for any other list. */
typedef struct {
    int powers[MOST_LISTS];
    double scale;
} Scales;

/* The weights of all members add up to about this number. */
#define STUDY_WEIGHT INT64_C(1000000000000000)

Scales roster_scales(const Lists *lists);
int64_t roster_weight(const StudyHeader *header, const Scales *scales, int64_t member);
