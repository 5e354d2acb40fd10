/*
 * Single operators against OpenBLAS, a C loop and SQLite. Options are read once in a process, so
 * each figure comes from a child: `operators WORK SIZE` prints one number.
 */
#include <acl/acl.h>
#include <acl/acl_op_compiler.h>
#include <cblas.h>
#include <math.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "tests/bench/bench.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define TRACE "bench-operators.db"
#define RUNS 5
#define MB 1e6

static void *filled(size_t count, size_t element_bytes)
{
    void *data = malloc(count * element_bytes);
    if (!data)
        exit(1);
    for (size_t i = 0; i < count; i++) {
        float value = (float)(i * 2654435761U % 1024) / 1024 - 0.5F;
        if (element_bytes == sizeof value)
            ((float *)data)[i] = value;
        else
            ((aclFloat16 *)data)[i] = aclFloatToFloat16(value);
    }
    return data;
}

/* ---- aclsim ---- */

typedef struct job {
    const char *type;
    aclTensorDesc *descs[3];
    aclDataBuffer *buffers[3];
    aclrtStream stream;
    long launches, sync_every;
} job;

static job make_job(const char *type, int64_t rows, int64_t cols)
{
    job made = {.type = type, .launches = 1, .sync_every = 1};
    BENCH_CHECK(aclInit(NULL));
    BENCH_CHECK(aclrtSetDevice(0));
    BENCH_CHECK(aclrtCreateStream(&made.stream));
    size_t bytes = rows * cols * sizeof(aclFloat16);
    void *host = filled(rows * cols, sizeof(aclFloat16));
    for (int i = 0; i < 3; i++) {
        void *memory;
        BENCH_CHECK(aclrtMalloc(&memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
        BENCH_CHECK(aclrtMemcpy(memory, bytes, host, bytes, ACL_MEMCPY_HOST_TO_DEVICE));
        made.descs[i] = aclCreateTensorDesc(ACL_FLOAT16, 2, (int64_t[]){rows, cols}, ACL_FORMAT_ND);
        made.buffers[i] = aclCreateDataBuffer(memory, bytes);
    }
    free(host);
    const aclTensorDesc *const *descs = (const aclTensorDesc *const *)made.descs;
    BENCH_CHECK(
        aclopCompile(type, 2, descs, 1, descs + 2, NULL, ACL_ENGINE_SYS, ACL_COMPILE_SYS, NULL));
    return made;
}

static void run_job(void *context)
{
    job *j = context;
    for (long launch = 1; launch <= j->launches; launch++) {
        BENCH_CHECK(aclopExecuteV2(j->type, 2, j->descs, j->buffers, 1, j->descs + 2,
                                   j->buffers + 2, NULL, j->stream));
        if (launch % j->sync_every == 0)
            BENCH_CHECK(aclrtSynchronizeStream(j->stream));
    }
}

static double time_job(job j, bench_clock clock, int runs)
{
    return bench_best(clock, runs, run_job, &j);
}

static double matmul(long n)
{
    return time_job(make_job("MatMul", n, n), BENCH_CPU, n > 2048 ? 1 : RUNS);
}

static double matmul_wall(long n)
{
    return time_job(make_job("MatMul", n, n), BENCH_WALL, RUNS);
}

static double add(long count)
{
    return time_job(make_job("Add", 1024, count / 1024), BENCH_CPU, RUNS);
}

static double launch(long count)
{
    job j = make_job("Add", 8, 16);
    j.launches = count;
    j.sync_every = 1000;
    return time_job(j, BENCH_CPU, RUNS) / (double)count;
}

static double peak_bytes(job j)
{
    run_job(&j);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss * 1024;
}

static double matmul_peak(long n)
{
    return peak_bytes(make_job("MatMul", n, n));
}

static double launch_peak(long count)
{
    job j = make_job("Add", 8, 16);
    j.launches = count;
    j.sync_every = count + 1;
    return peak_bytes(j);
}

/* ---- Baselines ---- */

typedef struct arrays {
    void *a, *b, *c;
    long size;
} arrays;

static double time_arrays(void (*work)(void *), long size, size_t count, size_t element_bytes)
{
    arrays x = {filled(count, element_bytes), filled(count, element_bytes),
                filled(count, element_bytes), size};
    double seconds = bench_best(BENCH_CPU, RUNS, work, &x);
    free(x.a);
    free(x.b);
    free(x.c);
    return seconds;
}

static void run_sgemm(void *context)
{
    arrays *x = context;
    int n = (int)x->size;
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, x->a, n, x->b, n, 0, x->c,
                n);
}

static double sgemm(long n)
{
    return time_arrays(run_sgemm, n, n * n, sizeof(float));
}

#ifdef __x86_64__
__attribute__((target("avx2,f16c"))) static void run_loop(void *context)
{
    arrays *x = context;
    const __m128i *a = x->a, *b = x->b;
    __m128i *c = x->c;
    for (long i = 0, count = x->size / 8; i < count; i++)
        c[i] = _mm256_cvtps_ph(_mm256_cvtph_ps(a[i]) + _mm256_cvtph_ps(b[i]), 0);
}
#else
__attribute__((optimize("O3"))) static void run_loop(void *context)
{
    arrays *x = context;
    const __fp16 *a = x->a, *b = x->b;
    __fp16 *c = x->c;
    for (long i = 0, count = x->size; i < count; i++)
        c[i] = a[i] + b[i];
}
#endif

static double loop(long count)
{
    return time_arrays(run_loop, count, count, sizeof(aclFloat16));
}

static void run_inserts(void *context)
{
    sqlite3 *db;
    sqlite3_stmt *insert;
    remove(TRACE);
    BENCH_CHECK(sqlite3_open(TRACE, &db));
    BENCH_CHECK(sqlite3_exec(db, "CREATE TABLE t(a, b, c); BEGIN", NULL, NULL, NULL));
    BENCH_CHECK(sqlite3_prepare_v2(db, "INSERT INTO t VALUES (?, ?, ?)", -1, &insert, NULL));
    for (long row = 0; row < *(long *)context; row++) {
        for (int column = 1; column <= 3; column++)
            sqlite3_bind_int64(insert, column, row * column);
        BENCH_CHECK(sqlite3_step(insert) != SQLITE_DONE);
        sqlite3_reset(insert);
    }
    sqlite3_finalize(insert);
    BENCH_CHECK(sqlite3_exec(db, "COMMIT", NULL, NULL, NULL));
    sqlite3_close(db);
}

static double insert(long count)
{
    return bench_best(BENCH_CPU, RUNS, run_inserts, &count) / (double)count;
}

/* ---- The rows ---- */

static const struct {
    const char *name;
    double (*measure)(long size);
} works[] = {
    {"matmul", matmul},
    {"matmul_wall", matmul_wall},
    {"matmul_peak", matmul_peak},
    {"add", add},
    {"launch", launch},
    {"launch_peak", launch_peak},
    {"sgemm", sgemm},
    {"loop", loop},
    {"insert", insert},
};

static double in_child(const char *settings, const char *work, long size)
{
    char line[256];
    snprintf(line, sizeof line, "ACLSIM_TRACE=" TRACE " ACLSIM_THREADS=1 %s \"$BENCH_SELF\" %s %ld",
             settings, work, size);
    FILE *child = popen(line, "r");
    if (!child || !fgets(line, sizeof line, child) || pclose(child) != 0)
        exit(1);
    remove(TRACE);
    return strtod(line, NULL);
}

/* OpenBLAS does not know every new CPU, so its AVX-512 kernel gets a try by name. */
static double best_sgemm(long n)
{
    double best = in_child("", "sgemm", n);
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vl"))
        best = fmin(best, in_child("OPENBLAS_CORETYPE=SkylakeX", "sgemm", n));
#endif
    return best;
}

static void compare(const char *what, double seconds, double baseline, double target, bool at_least)
{
    char detail[64];
    bool tiny = baseline < 1e-4;
    double scale = tiny ? 1e6 : 1e3;
    snprintf(detail, sizeof detail, "%.4g / %.4g %s", seconds * scale, baseline * scale,
             tiny ? "us" : "ms");
    (at_least ? bench_at_least : bench_at_most)(what, seconds / baseline, "x", target, detail);
}

static void print_rows(void)
{
    char text[80];
    for (long n = 1024; n <= 2048; n *= 2) {
        snprintf(text, sizeof text, "fp16 MatMul %ld^3 / OpenBLAS sgemm", n);
        compare(text, in_child("", "matmul", n), best_sgemm(n), 2, false);
        snprintf(text, sizeof text, "fp16 MatMul %ld^3, one thread / two", n);
        compare(text, in_child("", "matmul_wall", n),
                in_child("ACLSIM_THREADS=2", "matmul_wall", n), 1.5, true);
    }
    compare("fp16 MatMul 4096^3, full mode / timing mode", in_child("", "matmul", 4096),
            in_child("ACLSIM_MODE=timing", "matmul", 4096), 10, true);
    compare("fp16 Add of 16 M elements / vectorised C loop", in_child("", "add", 1 << 24),
            in_child("", "loop", 1 << 24), 3, false);
    compare("launch of the 8x16 Add / SQLite insert", in_child("", "launch", 100000),
            in_child("", "insert", 1000000), 25, false);

    double matrix = 4096.0 * 4096 * sizeof(aclFloat16), peak = in_child("", "matmul_peak", 4096);
    snprintf(text, sizeof text, "%.0f MB in all", peak / MB);
    bench_at_most("MatMul 4096^3: memory beyond 1.25x device and own bytes",
                  (peak - (1.25 * 3 + 1) * matrix) / MB, " MB", 100, text);
    peak = in_child("", "launch_peak", 1000000);
    snprintf(text, sizeof text, "%.0f MB in all", peak / MB);
    bench_at_most("memory added from 100,000 to a million launches",
                  (peak - in_child("", "launch_peak", 100000)) / MB, " MB", 10, text);
}

int main(int argc, char **argv)
{
    if (argc == 1) {
        setenv("BENCH_SELF", argv[0], 1);
        print_rows();
        return 0;
    }
    for (size_t i = 0; argc == 3 && i < sizeof works / sizeof works[0]; i++)
        if (!strcmp(argv[1], works[i].name))
            return printf("%.9g\n", works[i].measure(strtol(argv[2], NULL, 10))) < 0;
    return 2;
}
