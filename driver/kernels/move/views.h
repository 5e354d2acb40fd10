/* Seeing a tensor in other ways, for operators that are made of copies between views. */
#ifndef DRIVER_KERNELS_MOVE_VIEWS_H
#define DRIVER_KERNELS_MOVE_VIEWS_H

#include "driver/kernels/plan.h"

/* The same elements in the same order, under another shape. False if no strides can do that. */
bool view_reshape(op_tensor *view, const tensor_shape *shape);

/* Axis N becomes what axis order[N] was. */
void view_permute(op_tensor *view, const int *order);

/* Takes an axis out and puts it back, so that it becomes axis `to`. */
void view_move_axis(op_tensor *view, int from, int to);

aclsim_status view_insert_axis(op_tensor *view, int axis, int64_t length, int64_t stride,
                               aclsim_error *error);
void view_remove_axis(op_tensor *view, int axis);

/* Narrows one axis as `begin:end:step` does in Python. */
aclsim_status view_range(plan_tensor *tensor, int axis, int64_t begin, int64_t end, int64_t step,
                         aclsim_error *error);

/* Narrows a view by TensorFlow's begin, end and strides, which are the inputs from `first` on. */
aclsim_status view_strided_slice(const op_call *call, size_t first, plan_tensor *tensor,
                                 aclsim_error *error);

/* A temporary whose axes lie in memory in the order of `model`'s, which has the same rank. */
plan_tensor plan_temporary_like(planner *p, aclsim_dtype type, const tensor_shape *shape,
                                const op_tensor *model);

/* Reshapes a tensor that will only be read, through a packed copy if need be. */
aclsim_status plan_reshaped(planner *p, plan_tensor *tensor, const tensor_shape *shape,
                            aclsim_error *error);

#endif
