/* aclblas*: calls of the single operator GEMM. */
#include <acl/ops/acl_cblas.h>

#include "driver/acl/op/request.h"

enum { A, B, C, ALPHA, BETA, RESULT, GEMM_TENSORS };

typedef struct gemm {
    aclTransType trans[3]; /* of A, B and C */
    int m, n, k;
    aclDataType types[3];
    aclComputeType precision;
    int leading[3];
    const void *data[BETA + 1];
} gemm;

/* With `handle` it makes one; without, it queues the product. */
static aclsim_status run(acl_call *call, const gemm *g, aclopHandle **handle, aclrtStream stream)
{
    if (g->m <= 0 || g->n <= 0 || g->k <= 0)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "the sizes %d, %d and %d must be positive",
                        g->m, g->n, g->k);
    if (g->precision != ACL_COMPUTE_HIGH_PRECISION)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "only ACL_COMPUTE_HIGH_PRECISION exists");
    if ((unsigned)g->trans[A] > ACL_TRANS_T || (unsigned)g->trans[B] > ACL_TRANS_T ||
        g->trans[C] != ACL_TRANS_N)
        return acl_fail(call, ACL_ERROR_API_NOT_SUPPORT,
                        "A and B take ACL_TRANS_N or ACL_TRANS_T, and C only ACL_TRANS_N");

    const int sizes[3][2] = {{g->m, g->k}, {g->k, g->n}, {g->m, g->n}};
    om_tensor tensors[GEMM_TENSORS];
    int64_t transposed[3];
    for (int i = A; i <= C; i++) {
        transposed[i] = g->trans[i] == ACL_TRANS_T;
        int rows = sizes[i][transposed[i]], cols = sizes[i][!transposed[i]];
        if (g->leading[i] != -1 && g->leading[i] != cols)
            return acl_fail(call, ACL_ERROR_INVALID_PARAM,
                            "the leading dimension of %c is %d; it must be -1 or %d", 'A' + i,
                            g->leading[i], cols);
        tensors[i] = (om_tensor){g->types[i], ACL_FORMAT_ND, .shape = {2, {rows, cols}}};
        TRY(shape_check(&tensors[i].shape, &call->error));
    }
    tensors[ALPHA] = tensors[BETA] = (om_tensor){.type = g->types[C], .format = ACL_FORMAT_ND};
    tensors[RESULT] = tensors[C];
    om_attr attrs[] = {
        {"transpose_a", OP_ATTR_INTS, {.data = (char *)&transposed[A], .size = sizeof(int64_t)}},
        {"transpose_b", OP_ATTR_INTS, {.data = (char *)&transposed[B], .size = sizeof(int64_t)}},
    };
    om_signature signature = {"GEMM", tensors, RESULT, 1, {.items = attrs, .count = 2}};

    op_request request;
    request_from_signature(&request, &signature);
    if (handle)
        return request_make_handle(call, &request, handle);
    for (int i = 0; i < GEMM_TENSORS; i++)
        request.operands[i].buffer = (data_buffer){(void *)g->data[i == RESULT ? C : i], SIZE_MAX};
    return request_execute(call, &request, stream);
}

static aclsim_status make_handle(acl_call *call, const gemm *g, aclopHandle **handle)
{
    ACL_REQUIRE(call, handle);
    return run(call, g, handle, NULL);
}

/* clang-format off */

aclError aclblasGemmEx(aclTransType transA, aclTransType transB, aclTransType transC, int m, int n,
                       int k, const void *alpha, const void *matrixA, int lda,
                       aclDataType dataTypeA, const void *matrixB, int ldb, aclDataType dataTypeB,
                       const void *beta, void *matrixC, int ldc, aclDataType dataTypeC,
                       aclComputeType type, aclrtStream stream)
{
    acl_call call;
    gemm g = {{transA, transB, transC}, m, n, k, {dataTypeA, dataTypeB, dataTypeC}, type,
              {lda, ldb, ldc}, {matrixA, matrixB, matrixC, alpha, beta}};
    return ACL_RUN(&call, run(&call, &g, NULL, stream));
}

/* NOLINTBEGIN(readability-non-const-parameter): the device writes matrixC */
aclError aclblasHgemm(aclTransType transA, aclTransType transB, aclTransType transC, int m, int n,
                      int k, const aclFloat16 *alpha, const aclFloat16 *matrixA, int lda,
                      const aclFloat16 *matrixB, int ldb, const aclFloat16 *beta,
                      aclFloat16 *matrixC, int ldc, aclComputeType type, aclrtStream stream)
{
    acl_call call;
    gemm g = {{transA, transB, transC}, m, n, k, {ACL_FLOAT16, ACL_FLOAT16, ACL_FLOAT16}, type,
              {lda, ldb, ldc}, {matrixA, matrixB, matrixC, alpha, beta}};
    return ACL_RUN(&call, run(&call, &g, NULL, stream));
}

aclError aclblasS8gemm(aclTransType transA, aclTransType transB, aclTransType transC, int m, int n,
                       int k, const int32_t *alpha, const int8_t *matrixA, int lda,
                       const int8_t *matrixB, int ldb, const int32_t *beta, int32_t *matrixC,
                       int ldc, aclComputeType type, aclrtStream stream)
{
    acl_call call;
    gemm g = {{transA, transB, transC}, m, n, k, {ACL_INT8, ACL_INT8, ACL_INT32}, type,
              {lda, ldb, ldc}, {matrixA, matrixB, matrixC, alpha, beta}};
    return ACL_RUN(&call, run(&call, &g, NULL, stream));
}
/* NOLINTEND(readability-non-const-parameter) */

aclError aclblasGemvEx(aclTransType transA, int m, int n, const void *alpha, const void *a, int lda,
                       aclDataType dataTypeA, const void *x, int incx, aclDataType dataTypeX,
                       const void *beta, void *y, int incy, aclDataType dataTypeY,
                       aclComputeType type, aclrtStream stream)
{
    acl_call call;
    gemm g = {{transA, ACL_TRANS_N, ACL_TRANS_N}, m, 1, n, {dataTypeA, dataTypeX, dataTypeY}, type,
              {lda, incx, incy}, {a, x, y, alpha, beta}};
    return ACL_RUN(&call, run(&call, &g, NULL, stream));
}

aclError aclblasCreateHandleForGemmEx(aclTransType transA, aclTransType transB, aclTransType transC,
                                      int m, int n, int k, aclDataType dataTypeA,
                                      aclDataType dataTypeB, aclDataType dataTypeC,
                                      aclComputeType type, aclopHandle **handle)
{
    acl_call call;
    gemm g = {{transA, transB, transC}, m, n, k, {dataTypeA, dataTypeB, dataTypeC}, type,
              {-1, -1, -1}, {NULL}};
    return ACL_RUN(&call, make_handle(&call, &g, handle));
}

aclError aclblasCreateHandleForGemvEx(aclTransType transA, int m, int n, aclDataType dataTypeA,
                                      aclDataType dataTypeX, aclDataType dataTypeY,
                                      aclComputeType type, aclopHandle **handle)
{
    acl_call call;
    gemm g = {{transA, ACL_TRANS_N, ACL_TRANS_N}, m, 1, n, {dataTypeA, dataTypeX, dataTypeY}, type,
              {-1, -1, -1}, {NULL}};
    return ACL_RUN(&call, make_handle(&call, &g, handle));
}

/* clang-format on */
