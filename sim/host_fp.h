/* Keeps the host thread's rounding, flush-to-zero and exception state apart from the cores'. */
#ifndef SIM_HOST_FP_H
#define SIM_HOST_FP_H

#ifdef __x86_64__
#include <xmmintrin.h>

/* The cores use no x87 instruction, and fegetenv alone would cost a tenth of a small launch. */
typedef unsigned sim_host_fp;
#define SIM_MXCSR_DEFAULT 0x1f80U
#define SIM_MXCSR_STATUS 0x3fU

static inline void sim_host_fp_enter(sim_host_fp *saved)
{
    *saved = _mm_getcsr();
    if ((*saved & ~SIM_MXCSR_STATUS) != SIM_MXCSR_DEFAULT)
        _mm_setcsr(SIM_MXCSR_DEFAULT);
}

static inline void sim_host_fp_leave(const sim_host_fp *saved)
{
    if (_mm_getcsr() != *saved)
        _mm_setcsr(*saved);
}
#else
#include <fenv.h>

typedef fenv_t sim_host_fp;

static inline void sim_host_fp_enter(sim_host_fp *saved)
{
    fegetenv(saved);
    fesetenv(FE_DFL_ENV);
}

static inline void sim_host_fp_leave(const sim_host_fp *saved)
{
    fesetenv(saved);
}
#endif

#endif
