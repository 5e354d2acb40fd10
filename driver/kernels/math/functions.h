/*
 * Functions that the vector unit has no instruction for, as expressions of widened values.
 * docs/operators.md gives their accuracy. Those of float64 values run on the AI CPU.
 */
#ifndef DRIVER_KERNELS_MATH_FUNCTIONS_H
#define DRIVER_KERNELS_MATH_FUNCTIONS_H

#include "driver/kernels/expr.h"

ex ex_neg(ex x);
ex ex_square(ex x);
ex ex_is_nan(ex x);

ex ex_expm1(ex x);
ex ex_log1p(ex x);
ex ex_sigmoid(ex x);
ex ex_sinh(ex x);
ex ex_cosh(ex x);
ex ex_tanh(ex x);
ex ex_asinh(ex x);
ex ex_acosh(ex x);
ex ex_atanh(ex x);
ex ex_erf(ex x);
ex ex_erfc(ex x);
ex ex_gelu(ex x);
ex ex_gelu_tanh(ex x);

ex ex_sin(ex x);
ex ex_cos(ex x);
ex ex_tan(ex x);
ex ex_asin(ex x);
ex ex_acos(ex x);
ex ex_atan(ex x);
ex ex_atan2(ex y, ex x);

/* As C's pow and fmod, and for integers too. */
ex ex_pow(ex x, ex y);
ex ex_remainder(ex x, ex y);

#endif
