/*
 * Our own exp and ln. Each is a fixed sequence of IEEE operations, so every host, and every SIMD
 * width that follows the same steps, gives the same bits. docs/numbers.md has the error bounds.
 */
#ifndef ISA_NUMBERS_ELEMENTARY_H
#define ISA_NUMBERS_ELEMENTARY_H

#ifdef __cplusplus
extern "C" {
#endif

float num_exp(float x);
float num_ln(float x);

/* Adding this to a float below 2^22 leaves the nearest integer in the sum's low bits. */
#define NUM_INTEGER_SHIFTER 0x1.8p23F

#define NUM_LOG2_E 0x1.715476p0F
#define NUM_LN2_HIGH 0x1.62e4p-1F /* short, so that its product with an exponent is exact */
#define NUM_LN2_LOW 0x1.7f7d1cp-20F
#define NUM_EXP_LEAST (-104.0F) /* e^x rounds to zero from here down */
#define NUM_EXP_MOST 89.0F      /* and to infinity from here up */
#define NUM_SQRT_HALF_BITS 0x3f3504f3U

/* Minimax fits, highest power first. */
#define NUM_EXP_TERMS 7 /* e^r, for |r| <= ln(2) / 2 */
static const float num_exp_terms[NUM_EXP_TERMS] = {0x1.6a4d7p-10F, 0x1.12398ap-7F, 0x1.5558bp-5F,
                                                   0x1.555492p-3F, 0x1.fffffcp-2F, 0x1p+0F,
                                                   0x1p+0F};
#define NUM_LN_TERMS 9 /* (ln(1 + f) - f) / f^2, for 1 + f from sqrt(1/2) to sqrt(2) */
static const float num_ln_terms[NUM_LN_TERMS] = {-0x1.383b8p-4F,  0x1.085db6p-3F, -0x1.0f405p-3F,
                                                 0x1.226e6ep-3F,  -0x1.5425cp-3F, 0x1.99a416p-3F,
                                                 -0x1.000432p-2F, 0x1.55555p-2F,  -0x1.fffff8p-2F};

#ifdef __cplusplus
}
#endif

#endif
