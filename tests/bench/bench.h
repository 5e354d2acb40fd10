/* What benchmarks share. Each prints ratios to a baseline that it measured in the same run. */
#ifndef TESTS_BENCH_BENCH_H
#define TESTS_BENCH_BENCH_H

#include <stdbool.h>

typedef enum bench_clock {
    BENCH_CPU, /* of all the process's threads, so that a trace writer's work counts */
    BENCH_WALL
} bench_clock;

double bench_seconds(bench_clock clock);

/* The shortest of `runs` calls, in seconds, after one call to warm up. */
double bench_best(bench_clock clock, int runs, void (*work)(void *context), void *context);

/* Prints one row: "what  figure  (target)  detail". A missed target is marked, and is no failure.
 */
void bench_at_most(const char *what, double figure, const char *unit, double target,
                   const char *detail);
void bench_at_least(const char *what, double figure, const char *unit, double target,
                    const char *detail);

/* Ends the benchmark with ACL's message unless the call gives 0. */
#define BENCH_CHECK(call) bench_check((call), #call)
void bench_check(int result, const char *call);

#endif
