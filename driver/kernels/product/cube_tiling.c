/*
 * Chooses a tiling for the cube template: tries the cuts that fit the buffers, and keeps the one
 * that a small model of the pipes finds fastest. The model only ranks; times come from the run.
 */
#include <math.h>

#include "driver/kernels/product/cube.h"
#include "driver/kernels/product/ring.h"

#define MAX_SIDE 1024
#define BASE_ROWS 128 /* the tile of the vendor's products, whose times ours should match */
#define BASE_COLS 256
#define FEW_ROW_TILES 4      /* so many go through B side by side, as the vendor's seem to */
#define MAX_CHUNK_BYTES 4096 /* of one row of a factor */
#define MAX_SPLITS 12        /* each is an input of the kernel that adds them */
#define CHUNK_TRIES 4
#define MAX_L1_SLOTS 3
#define MAX_CHUNK_STEPS 8       /* more would fill a pipe's queue and hold up the next fetch */
#define STEP_ISSUE_CYCLES 24    /* scalar work for one step */
#define TILE_ISSUE_CYCLES 80    /* and for one tile */
#define FETCH_START_CYCLES 40   /* a transfer's hold on its pipe, beyond its bytes */
#define LINE_BYTES 512          /* bursts are fastest in whole L2 lines */
#define BURST_OVERHEAD_BYTES 48 /* what starting a burst costs, in bytes not moved */
#define TRAFFIC_WEIGHT 0.06     /* of hidden transfer time: shared paths make some of it show */

typedef struct search {
    const dev_chip *chip;
    const cube_job *job;
    int64_t size, unit, taps, batches;
    double memory_rate; /* bytes a cycle, for the whole chip */
    cube_tiling best;
} search;

/* Cycles to move `bytes` between a core and L2 in bursts of `burst`. */
static double transfer_cycles(const search *s, double bytes, int64_t burst)
{
    double waste = BURST_OVERHEAD_BYTES / (double)max_i64(burst, 1);
    return FETCH_START_CYCLES + bytes * (1 + waste) / s->chip->l2_bytes_per_cycle;
}

static double chunk_cycles(const search *s, const cube_tiling *t, int factor)
{
    const cube_matrix *matrix = factor == PRODUCT_A ? &s->job->a : &s->job->b;
    int64_t side = factor == PRODUCT_A ? t->cut.rows : t->cols;
    int64_t burst = (matrix->along_k ? t->chunk_depth : side) * s->size;
    return transfer_cycles(s, (double)t->chunk_bytes[factor],
                           burst >= matrix->stride ? LINE_BYTES : burst);
}

/* The time that the factors need to come from memory once. */
static double memory_cycles(const search *s, const cube_tiling *t)
{
    const cube_job *job = s->job;
    double cycles = 0;
    for (int factor = PRODUCT_A; factor <= PRODUCT_B; factor++) {
        bool along_k = factor == PRODUCT_A ? job->a.along_k : job->b.along_k;
        int64_t side = factor == PRODUCT_A ? t->cut.rows : t->cols;
        double burst = (double)((along_k ? t->chunk_depth : side) * s->size);
        double bytes = (double)batch_distinct(&job->batch, factor) * (double)(job->k * s->size) *
                       (double)(factor == PRODUCT_A ? job->m : job->n * s->taps);
        /* Rows of tiles that read the weights at once each fetch them. */
        if (factor == PRODUCT_B && job->m <= BASE_ROWS)
            bytes *= (double)t->cut.tiles;
        cycles += bytes * (1 + BURST_OVERHEAD_BYTES / burst) / s->memory_rate;
    }
    return cycles;
}

static double estimate(const search *s, const cube_tiling *t)
{
    const dev_chip *chip = s->chip;
    const cube_job *job = s->job;
    double rows = (double)round_up(t->cut.rows, TILE_SIDE);
    double cols = (double)round_up(t->cols, TILE_SIDE),
           latency = (double)chip->transfer_start_cycles;
    double depth = (double)(round_up(t->split_depth, s->unit) * s->taps);
    double chunks = (double)t->split_depth / (double)t->chunk_depth;
    double steps = ceil(chunks) * (double)ceil_div(t->chunk_depth * s->taps, t->step_cols);

    double cube = rows * cols / (TILE_SIDE * TILE_SIDE) * depth /
                  (double)(job->type == ACLSIM_F32 ? chip->cube_fp32_depth : s->unit);
    double feed = depth * (double)s->size *
                  (rows * (double)(1 + job->feed_slowdown) / (double)chip->l0a_bytes_per_cycle +
                   cols / (double)chip->l0b_bytes_per_cycle);
    double compute = fmax(fmax(cube, feed), steps * STEP_ISSUE_CYCLES + TILE_ISSUE_CYCLES);
    double chunk[2] = {chunk_cycles(s, t, PRODUCT_A), chunk_cycles(s, t, PRODUCT_B)};
    double once = t->resident < 0 ? 0 : chunks * chunk[t->resident];
    double fetch = chunks * (chunk[0] + chunk[1]) - once;
    int64_t row_bytes =
        t->cols * (t->splits > 1 ? SUM_BYTES : (int64_t)dtype_bytes(job->result_type));
    double store = transfer_cycles(s, (double)(t->cut.rows * row_bytes),
                                   t->col_tiles == 1 ? LINE_BYTES : row_bytes);

    /* A slot goes round: the wait for its data, the fetch, then its steps. */
    double round_trips = (ceil(chunks) * latency + fetch + compute) / (double)t->l1_slots;
    double busy = t->l0c_slots > 1 ? fmax(compute, store) : compute + store + latency;
    double tile = fmax(fmax(busy, fetch), round_trips);
    double items = (double)s->batches * (double)(t->splits * t->cut.tiles * t->col_tiles);
    double waves = ceil(items / (double)t->blocks);
    double ends = fmin(chunk[0] + chunk[1], compute / chunks) + (t->l0c_slots > 1 ? store : 0);
    double cores = (waves - 1) * tile + fmax(tile, fetch + once);
    double cycles = fmax(cores, memory_cycles(s, t)) + ends + 2 * latency;
    cycles += TRAFFIC_WEIGHT * (waves * (fetch + feed + store) + once);
    if (t->splits > 1)
        cycles += (double)(chip->kernel_start_ns * chip->clock_mhz) / 1000 + 2 * latency +
                  items * (double)(t->cut.rows * row_bytes) / s->memory_rate;
    return cycles;
}

static bool fits_l1(const search *s, cube_tiling *t)
{
    int64_t blocks = t->chunk_depth / s->unit * ACLSIM_BLOCK_BYTES;
    t->chunk_bytes[PRODUCT_A] = blocks * t->cut.held;
    t->chunk_bytes[PRODUCT_B] = blocks * cube_held(s->job, &s->job->b, t->cols) * s->taps;
    int64_t slot = t->bias_bytes, room = s->chip->l1_bytes;
    for (int factor = PRODUCT_A; factor <= PRODUCT_B; factor++)
        if (factor == t->resident)
            room -= t->chunk_bytes[factor] * ceil_div(t->split_depth, t->chunk_depth);
        else
            slot += t->chunk_bytes[factor];
    t->l1_slots = min_i64(room / slot, MAX_L1_SLOTS);
    return t->l1_slots >= 1;
}

/* Tries the deepest few chunks that fit: the whole of k, and powers of two of blocks. */
static void try_chunks(search *s, cube_tiling t, int64_t most_step_cols)
{
    int64_t whole = round_up(t.split_depth, s->unit), tried = 0;
    double to_beat = INFINITY;
    for (int64_t depth = MAX_CHUNK_BYTES / s->size; depth >= s->unit && tried < CHUNK_TRIES;
         depth /= 2) {
        t.chunk_depth = min_i64(depth, whole);
        int64_t cols = t.chunk_depth * s->taps, steps = ceil_div(cols, most_step_cols);
        if (depth >= 2 * whole || (steps > MAX_CHUNK_STEPS && depth > s->unit) || !fits_l1(s, &t))
            continue;
        t.step_cols = round_up(ceil_div(cols, steps), s->unit);
        t.cycles = estimate(s, &t);
        if (t.cycles < fmin(s->best.cycles, to_beat))
            s->best = t;
        /* One row only streams its weights: shorter bursts must gain more than a transfer's start.
         */
        if (s->job->m == 1)
            to_beat = fmin(to_beat, t.cycles - (double)s->chip->transfer_start_cycles);
        tried++;
    }
}

/* A band as tall as a wave is wide keeps the least of both factors in use at once. */
static int64_t choose_band(const search *s, const cube_tiling *t)
{
    double ratio = (double)(t->cols * s->taps) / (double)t->cut.held;
    int64_t band = (int64_t)ceil(sqrt((double)t->blocks * ratio));
    /* If B does not stay in L2, it comes again for each band: make those as few as L2 allows. */
    int64_t depth_bytes = max_i64(t->split_depth * s->size, 1);
    if ((double)depth_bytes * (double)(s->job->n * s->taps) > (double)s->chip->l2_bytes / 2)
        band =
            max_i64(band, min_i64(s->chip->l2_bytes / 4 / (t->cut.held * depth_bytes), t->blocks));
    return ceil_div(t->cut.tiles, ceil_div(t->cut.tiles, band));
}

/* The largest patch whose factors stay in L2, with A and B taking equal room if both are large. */
static void choose_patch(const search *s, cube_tiling *t)
{
    int64_t depth_bytes = t->split_depth * s->size, room = s->chip->l2_bytes / 2;
    int64_t a = t->cut.held * depth_bytes, b = t->cols * depth_bytes;
    int64_t band = max_i64(max_i64(room / 2, room - b * t->col_tiles) / a, 1);
    t->band = ceil_div(t->cut.tiles, ceil_div(t->cut.tiles, band));
    int64_t panel = max_i64((room - a * t->band) / b, 1);
    t->panel = ceil_div(t->col_tiles, ceil_div(t->col_tiles, panel));
}

static void try_tile(search *s, cube_tiling t)
{
    const dev_chip *chip = s->chip;
    const cube_job *job = s->job;
    bool biased = job->bias_type != ACLSIM_NO_TYPE;
    int64_t rows = round_up(t.cut.rows, TILE_SIDE), cols = round_up(t.cols, TILE_SIDE);
    if (rows < 1 || cols < 1)
        return;
    int64_t l0_cols = min_i64(chip->l0a_bytes / rows, chip->l0b_bytes / cols) / s->size;
    int64_t step_cols = round_down(l0_cols / RING_SLOTS, s->unit);
    t.l0c_slots = min_i64(RING_SLOTS, chip->l0c_bytes / (t.cut.rows * cols * SUM_BYTES));
    if (step_cols < 1 || t.l0c_slots < 1 || (biased && cols * SUM_BYTES > chip->bias_bytes) ||
        (!chip->split && RING_SLOTS * cols * SUM_BYTES > chip->ub_bytes))
        return;
    t.bias_bytes = biased ? cols * (int64_t)dtype_bytes(job->bias_type) : 0;
    int64_t items = s->batches * t.cut.tiles * t.col_tiles, cores = chip->cube_cores;
    t.blocks = min_i64(items, cores);
    t.band = choose_band(s, &t);
    try_chunks(s, t, step_cols);

    /* A block keeps a factor if all its tiles share it: their numbers are `blocks` apart. */
    for (int factor = PRODUCT_A; factor <= PRODUCT_B && items > cores; factor++) {
        cube_tiling kept = t;
        int64_t period = factor == PRODUCT_A ? t.cut.tiles : t.col_tiles;
        kept.resident = factor;
        kept.blocks = round_down(cores, period);
        kept.band = factor == PRODUCT_A ? t.cut.tiles : 1;
        if (kept.blocks && batch_distinct(&job->batch, factor) == 1)
            try_chunks(s, kept, step_cols);
    }

    if (job->may_split && 2 * items <= cores) {
        int64_t most = min_i64(cores / items, MAX_SPLITS);
        t.split_depth = round_up(ceil_div(t.split_depth, most), LINE_BYTES / s->size);
        t.splits = ceil_div(job->k, t.split_depth);
        t.blocks = items * t.splits;
        if (t.splits > 1)
            try_chunks(s, t, step_cols);
    }
}

static int64_t most_rows(const cube_job *job)
{
    return job->taps ? MAX_SIDE
                     : min_i64(MAX_SIDE, BASE_ROWS * max_i64(1, BASE_COLS / max_i64(job->n, 1)));
}

static cube_tiling tile_of(const cube_job *job, int64_t rows, int64_t cols)
{
    return (cube_tiling){.cut = job->left->cut(job, rows),
                         .cols = min_i64(cols, job->n),
                         .col_tiles = ceil_div(job->n, cols),
                         .splits = 1,
                         .split_depth = max_i64(job->k, 1),
                         .resident = -1};
}

static void try_even_tiles(search *s)
{
    cube_tiling t = {0};
    for (int64_t rows = TILE_SIDE; rows <= most_rows(s->job) && t.cut.tiles != 1;
         rows += TILE_SIDE) {
        if (s->job->left->cut(s->job, rows).tiles == t.cut.tiles)
            continue;
        t.col_tiles = 0;
        for (int64_t cols = TILE_SIDE; cols <= MAX_SIDE; cols += TILE_SIDE) {
            if (ceil_div(s->job->n, cols) == t.col_tiles)
                continue;
            t = tile_of(s->job, rows, cols);
            try_tile(s, t);
        }
    }
}

/*
 * The tiles that the times of the vendor's products point to. Sides are powers of two, and one is
 * cut below the base only for the sake of idle cores.
 */
static void try_halved_tiles(search *s)
{
    const cube_job *job = s->job;
    for (int64_t rows = TILE_SIDE; rows <= most_rows(job); rows *= 2) {
        for (int64_t cols = TILE_SIDE; cols <= MAX_SIDE; cols *= 2) {
            cube_tiling t = tile_of(job, rows, cols);
            bool small = rows < min_i64(job->m, BASE_ROWS) || cols < min_i64(job->n, BASE_ROWS);
            if (!small || s->batches * t.cut.tiles * t.col_tiles <= s->chip->cube_cores)
                try_tile(s, t);
            if (cols >= job->n)
                break;
        }
        if (rows >= job->m)
            break;
    }
}

bool cube_choose_tiling(const dev_chip *chip, const cube_job *job, cube_tiling *tiling)
{
    search s = {.chip = chip,
                .job = job,
                .size = dtype_table[job->type].bytes,
                .unit = cube_unit(job),
                .taps = max_i64(job->taps, 1),
                .batches = batch_count(&job->batch),
                .memory_rate = chip->memory_gb_per_s * 1000 / (double)chip->clock_mhz,
                .best.cycles = INFINITY};
    if (!job->taps)
        try_halved_tiles(&s);
    if (s.best.cycles == INFINITY)
        try_even_tiles(&s);
    if (!job->taps && s.best.cut.tiles > FEW_ROW_TILES && s.best.resident < 0)
        choose_patch(&s, &s.best);
    *tiling = s.best;
    return s.best.cycles < INFINITY;
}
