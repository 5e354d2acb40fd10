#include "tests/bench/bench.h"

#include <acl/acl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

double bench_seconds(bench_clock clock)
{
    struct timespec now;
    clock_gettime(clock == BENCH_CPU ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double bench_best(bench_clock clock, int runs, void (*work)(void *context), void *context)
{
    double best = INFINITY;
    work(context);
    for (int run = 0; run < runs; run++) {
        double start = bench_seconds(clock);
        work(context);
        best = fmin(best, bench_seconds(clock) - start);
    }
    return best;
}

static void print_row(const char *what, double figure, const char *unit, const char *relation,
                      double target, bool met, const char *detail)
{
    printf("%-58s %7.2f%-3s %-6s (%s %g%s)  %s\n", what, figure, unit, met ? "ok" : "MISSED",
           relation, target, unit, detail);
    fflush(stdout);
}

void bench_at_most(const char *what, double figure, const char *unit, double target,
                   const char *detail)
{
    print_row(what, figure, unit, "at most", target, figure <= target, detail);
}

void bench_at_least(const char *what, double figure, const char *unit, double target,
                    const char *detail)
{
    print_row(what, figure, unit, "at least", target, figure >= target, detail);
}

void bench_check(int result, const char *call)
{
    if (result == 0)
        return;
    const char *message = aclGetRecentErrMsg();
    fprintf(stderr, "%s gave %d: %s\n", call, result, message ? message : "");
    exit(1);
}
