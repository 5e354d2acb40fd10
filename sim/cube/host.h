/* The cube's arithmetic on the host. Every implementation gives the same bits. */
#ifndef SIM_CUBE_HOST_H
#define SIM_CUBE_HOST_H

#include "sim/cube/cube.h"

/* Factors are widened to fp32 in pieces whose rows are this many floats apart. */
#define CUBE_PIECE 64

/*
 * dst = start + a * b for one piece. `k` and `n` are at most CUBE_PIECE, and `n` is a multiple of
 * 16. Widened int8 factors multiply exactly, as no sum in a piece passes 2^20; `integer` then says
 * that `start` and `dst` hold int32.
 */
typedef struct cube_piece {
    uint8_t *dst;
    const uint8_t *start;
    int64_t dst_stride, start_stride; /* bytes */
    const float *a, *b;
    int64_t m, k, n;
    bool integer;
    bool exact; /* each product fits fp32, so a plain multiply and add is the fused one */
} cube_piece;

typedef struct cube_host {
    /* Widens `rows` packed rows of `width` elements, a multiple of 8, into a piece. */
    void (*widen)(float *dst, const uint8_t *src, aclsim_dtype type, int64_t rows, int64_t width);
    void (*multiply)(const cube_piece *piece);

    /*
     * Rounds leading fp32 sums to a float type and returns how many: it stops short of a ragged end
     * and of any value that might need the overflow rules. NULL if there is no fast way.
     */
    int64_t (*narrow)(uint8_t *dst, const uint8_t *src, aclsim_dtype type, int64_t count,
                      bool relu);

    /* Transposes `count` packed tiles of 16-bit elements. NULL if there is no fast way. */
    void (*transpose)(uint8_t *dst, const uint8_t *src, int64_t count);

    /*
     * `multiply` for one row, with `b` as fp16 tiles in L0B whose rows of tiles are `stride` bytes
     * apart: widening a piece would take longer than using it. NULL if there is no fast way.
     */
    void (*multiply_row)(const cube_piece *piece, const uint8_t *b, int64_t stride);
} cube_host;

extern const cube_host cube_host_portable;
const cube_host *cube_host_for(sim_simd simd);

#endif
