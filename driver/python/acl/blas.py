"""Matrix products, which run as the single operator GEMM. Alpha and beta are device pointers."""

from ._binding import INT, POINTER, Out, bind

_GEMM = (INT,) * 6  # three transposes, then m, n and k
_GEMV = (INT,) * 3  # one transpose, then m and n
_MATRIX = (POINTER, INT)  # data and leading dimension
_TYPED = (*_MATRIX, INT)
_PLAIN_OPERANDS = (POINTER, *_MATRIX, *_MATRIX, POINTER, *_MATRIX, INT, POINTER)
_TYPED_OPERANDS = (POINTER, *_TYPED, *_TYPED, POINTER, *_TYPED, INT, POINTER)
_HANDLE = (INT, INT, INT, INT, Out(POINTER))

gemm_ex = bind("aclblasGemmEx", *_GEMM, *_TYPED_OPERANDS)
hgemm = bind("aclblasHgemm", *_GEMM, *_PLAIN_OPERANDS)
s8gemm = bind("aclblasS8gemm", *_GEMM, *_PLAIN_OPERANDS)
gemv_ex = bind("aclblasGemvEx", *_GEMV, *_TYPED_OPERANDS)
create_handle_for_gemm_ex = bind("aclblasCreateHandleForGemmEx", *_GEMM, *_HANDLE)
create_handle_for_gemv_ex = bind("aclblasCreateHandleForGemvEx", *_GEMV, *_HANDLE)
