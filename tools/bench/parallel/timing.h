// Times a primal and its gradient in turns, by the wall clock.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 15 };

static double milliseconds(void (*run)(void)) {
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  run();
  clock_gettime(CLOCK_MONOTONIC, &end);
  return 1e3 * (double)(end.tv_sec - start.tv_sec) + 1e-6 * (double)(end.tv_nsec - start.tv_nsec);
}

static int by_size(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// Prints the two medians, unless `quiet`.
static void compare(void (*primal)(void), void (*gradient)(void), int quiet) {
  double times[2][ROUNDS];
  for (int round = 0; round < ROUNDS; ++round) {
    times[0][round] = milliseconds(primal);
    times[1][round] = milliseconds(gradient);
  }
  for (int which = 0; which < 2; ++which)
    qsort(times[which], ROUNDS, sizeof(double), by_size);
  if (!quiet)
    printf("%.2f %.2f\n", times[0][ROUNDS / 2], times[1][ROUNDS / 2]);
}
