// Offloads OpenMP loops with a reduction, a barrier, a critical section and SIMD lanes.

#include <omp.h>
#include <stdio.h>

enum { COUNT = 1000 };

static int squares_are_summed(void) {
  long squares[COUNT], sum = 0;
  int on_host = 1;
#pragma omp target teams distribute parallel for num_teams(3) reduction(+ : sum) map(from : squares, on_host)
  for (int i = 0; i < COUNT; i++) {
    sum += squares[i] = (long)i * i;
    if (i == 0) on_host = omp_is_initial_device();
  }
  return !on_host && squares[77] == 77 * 77 && sum == (COUNT - 1L) * COUNT * (2 * COUNT - 1) / 6;
}

static int threads_take_turns(void) {
  int turns = 0, seen[4] = {0};
#pragma omp target parallel num_threads(4) map(turns, seen)
  {
#pragma omp critical
    turns = turns + 1 + omp_get_thread_num();
#pragma omp barrier
    seen[omp_get_thread_num()] = turns;
  }
  return seen[0] == 10 && seen[1] == 10 && seen[2] == 10 && seen[3] == 10;
}

static int lanes_share_a_loop(void) {
  int sum = 0;
#pragma omp target parallel for simd num_threads(2) reduction(+ : sum) map(sum)
  for (int i = 0; i < COUNT; i++) sum += i % 7 == 0;
  return sum == (COUNT + 6) / 7;
}

int main(void) {
  int passed[] = {squares_are_summed(), threads_take_turns(), lanes_share_a_loop()};
  printf("%d %d %d %s\n", passed[0], passed[1], passed[2], passed[0] && passed[1] && passed[2] ? "passed" : "failed");
}
