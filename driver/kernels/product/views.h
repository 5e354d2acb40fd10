/* Other views of a tensor's elements, and the copies that make one possible. */
#ifndef DRIVER_KERNELS_PRODUCT_VIEWS_H
#define DRIVER_KERNELS_PRODUCT_VIEWS_H

#include "driver/kernels/plan.h"
#include "isa/base/dtype.h"

#define DIMS(...)                                                                                  \
    (&(tensor_shape){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})

/* A dimension may count from the end. */
int64_t view_dim(const plan_tensor *t, int dim);
int64_t view_stride(const plan_tensor *t, int dim);
int64_t view_stride_bytes(const plan_tensor *t, int dim);
bool view_is_dense(const plan_tensor *t, int dim); /* its elements along `dim` are neighbours */

plan_tensor view_move(plan_tensor t, int from, int to); /* the others keep their order */
plan_tensor view_insert(plan_tensor t, int dim); /* a dimension of 1, which ends up at `dim` */
plan_tensor view_split(plan_tensor t, int dim, int64_t outer); /* into `outer` by the rest */
plan_tensor view_broadcast(plan_tensor t, const tensor_shape *shape);

/* False, with nothing changed, if no strides give the same elements in that shape. */
bool plan_view_reshape(plan_tensor *t, const tensor_shape *shape);

/* These replace *t, by a copy where need be. plan_repack always copies. */
aclsim_status plan_repack(planner *p, plan_tensor *t, aclsim_dtype type, aclsim_error *error);
aclsim_status plan_reshape(planner *p, plan_tensor *t, const tensor_shape *shape,
                           aclsim_error *error);

/* A result in another shape: itself or a temporary, which plan_unstage then copies to it. */
plan_tensor plan_stage(planner *p, const plan_tensor *result, const tensor_shape *shape);
aclsim_status plan_unstage(planner *p, const plan_tensor *result, plan_tensor staged,
                           aclsim_error *error);

#endif
