/* The rules that rows of operators.txt name. Each checks or adjusts the library call under way. */
#ifndef DRIVER_ACLNN_RULES_H
#define DRIVER_ACLNN_RULES_H

#include "driver/aclnn/request.h"

typedef const nn_argument *nn_arg;

/* ---- types.c ---- */

/* The inputs meet in one type, as in PyTorch, which the output's must be able to stand for. */
aclsim_status nn_promote(nn_request *r);
aclsim_status nn_floats(nn_request *r);  /* the same, but integers become float32 */
aclsim_status nn_compare(nn_request *r); /* the same, but any output will do */

aclsim_status nn_as_type(nn_request *r, nn_arg dtype);
aclsim_status nn_output_type(nn_request *r); /* as the attribute `dtype` */
aclsim_status nn_cube(nn_request *r, nn_arg math_type);
aclsim_status nn_range(nn_request *r);
aclsim_status nn_zero(nn_request *r);                           /* one more input */
aclsim_status nn_scaled(nn_request *r, nn_arg alpha, int sign); /* x + sign alpha y */
aclsim_status nn_gelu_form(nn_request *r, nn_arg approximate);

/* ---- shapes.c: checks ---- */

aclsim_status nn_rank(nn_request *r, nn_arg tensor, int least, int most);
aclsim_status nn_between(nn_request *r, nn_arg number, int64_t least, int64_t most);
aclsim_status nn_length(nn_request *r, nn_arg array, size_t count);
aclsim_status nn_either(nn_request *r, nn_arg one, nn_arg other);
aclsim_status nn_absent(nn_request *r, nn_arg first, nn_arg last);    /* and those between */
aclsim_status nn_trailing(nn_request *r, nn_arg tensor, nn_arg part); /* has its last dimensions */
aclsim_status nn_sizes(nn_request *r, nn_arg tensor, nn_arg batch, nn_arg channels, nn_arg area);

/* ---- shapes.c: views and attributes ---- */

aclsim_status nn_vector(nn_request *r, nn_arg tensor); /* of rank 0 or 1 */
aclsim_status nn_column(nn_request *r, nn_arg vector);
aclsim_status nn_lift(nn_request *r, nn_arg array);   /* input 0 to a dimension for each item */
aclsim_status nn_image(nn_request *r, nn_arg tensor); /* [C, H, W] is a batch of one */
aclsim_status nn_copy(nn_request *r, nn_arg source);
aclsim_status nn_flat(nn_request *r); /* the output, as one dimension */
aclsim_status nn_fill(nn_request *r);
aclsim_status nn_skip_empty(nn_request *r); /* inputs of shape [0] */
aclsim_status nn_normalized(nn_request *r, nn_arg tensor, nn_arg shape);
aclsim_status nn_pad_last(nn_request *r, nn_arg pads); /* pairs, from the last dimension back */
aclsim_status nn_scatter(nn_request *r, nn_arg index, nn_arg source, nn_arg reduce);
aclsim_status nn_data_format(nn_request *r, nn_arg tensor);
aclsim_status nn_window(nn_request *r, nn_arg size, nn_arg strides, nn_arg pads);
aclsim_status nn_dilated(nn_request *r, nn_arg dilations);
aclsim_status nn_convolution(nn_request *r, nn_arg strides, nn_arg pads, nn_arg dilations,
                             nn_arg transposed, nn_arg output_padding);

/* ---- weights.c ---- */

aclsim_status nn_weight(nn_request *r, nn_arg weight);
aclsim_status nn_nibbles(nn_request *r, nn_arg weight); /* int4 elements as bytes */

/* ---- attention.c ---- */

aclsim_status nn_heads(nn_request *r, nn_arg layout, nn_arg heads, nn_arg key_heads);
aclsim_status nn_sequences(nn_request *r, nn_arg query_lengths, nn_arg key_lengths);
aclsim_status nn_masks(nn_request *r, nn_arg sparse_mode, nn_arg before, nn_arg after);

#endif
