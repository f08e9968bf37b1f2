/* A set of numbers to which all ranks add. Initialise it as {0}, and free `numbers` at the end. */
#pragma once

#include "engine/team.h"

typedef struct {
    int64_t *numbers;
    int64_t count, room;
} NumberSet;

bool number_set_add(NumberSet *set, int64_t number, Error *error);

/* Sorts the numbers in rising order, and removes duplicates. */
void number_set_sort(NumberSet *set);

/* The same for a plain array, which may be NULL if it is empty. Returns how many numbers are left. */
int64_t numbers_sort_uniquely(int64_t *numbers, int64_t count);

/* Collective. Afterwards every rank has all numbers, once each, in rising order. */
bool number_set_unite(Team *team, NumberSet *set, Error *error);
