/* Operators that make a tensor from attributes or shapes alone. */
#include <math.h>
#include <string.h>

#include "driver/graph/onnx/convert.h"
#include "isa/numbers/formats.h"

static graph_value *tensor_attribute(conversion *c, const char *name)
{
    const pb_attribute *a = cv_attribute(c, name);
    graph_value *value = NULL;
    if (a && require(c, a->tensor, "%s must be a tensor", name))
        succeeds(c, onnx_read_tensor(&c->importer->reader, a->tensor, c->node->outputs[0], &value,
                                     c->importer->error));
    return value;
}

static void constant(conversion *c)
{
    const pb_attribute *reals = cv_attribute(c, "value_floats");
    int_list list = cv_ints(c, "value_ints");
    graph_value *value = tensor_attribute(c, "value");
    if (reals)
        value = cv_literal(c, ACLSIM_F32, SHAPE(reals->n_reals), reals->reals);
    if (list.items)
        value = cv_list(c, list.items, list.count);
    if (cv_attribute(c, "value_float"))
        value = cv_scalar(c, ACLSIM_F32, cv_float(c, "value_float", 0));
    if (cv_attribute(c, "value_int"))
        value =
            cv_literal(c, ACLSIM_I64, &(tensor_shape){0}, &(int64_t){cv_int(c, "value_int", 0)});
    require(c, value, "its value must be a dense tensor of numbers");
    give(c, 0, value);
}

static void constant_of_shape(conversion *c)
{
    graph_value *value = tensor_attribute(c, "value");
    FORWARD(value ? cv_reshape(c, value, &(tensor_shape){0}) : cv_scalar(c, ACLSIM_F32, 0),
            cv_input(c, 0));
}

static int64_t clamp_axis(int64_t axis, int rank)
{
    return min_i64(max_i64(axis < 0 ? axis + rank : axis, 0), rank);
}

static void shape(conversion *c)
{
    const tensor_shape *of = &cv_input(c, 0)->shape;
    int64_t start = clamp_axis(cv_int(c, "start", 0), of->rank);
    int64_t end = clamp_axis(cv_int(c, "end", of->rank), of->rank);
    give(c, 0, cv_list(c, of->dims + start, max_i64(end - start, 0)));
}

static void size(conversion *c)
{
    give(c, 0, cv_scalar(c, ACLSIM_I64, (double)shape_elements(&cv_input(c, 0)->shape)));
}

static void eye_like(conversion *c)
{
    graph_value *x = cv_input(c, 0);
    require(c, x->shape.rank == 2, "its input must be a matrix");
    forward_int(c, "num_rows", x->shape.dims[0]);
    forward_int(c, "num_columns", x->shape.dims[1]);
    forward_int(c, "dtype", cv_type(c, "dtype", x->type));
    FORWARD(NULL);
}

/* a - b cos(2 pi n / N) + c cos(4 pi n / N) */
static void cosine_window(conversion *c, double a, double b, double twice)
{
    double count = (double)cv_known_int(c, cv_input(c, 0));
    double period = cv_int(c, "periodic", 1) ? count : count - 1;
    graph_value *n = OP("Range", cv_scalar(c, ACLSIM_F32, 0), cv_scalar(c, ACLSIM_F32, count),
                        cv_scalar(c, ACLSIM_F32, 1));
    graph_value *angle = cv_scale(c, n, 2 * M_PI / period);
    graph_value *y = OP("Sub", cv_scalar(c, ACLSIM_F32, a), cv_scale(c, OP("Cos", angle), b));
    if (twice != 0)
        y = OP("Add", y, cv_scale(c, OP("Cos", cv_scale(c, angle, 2)), twice));
    give(c, 0, cv_cast(c, y, cv_type(c, "output_datatype", ACLSIM_F32)));
}

static void hann_window(conversion *c)
{
    cosine_window(c, 0.5, 0.5, 0);
}

static void hamming_window(conversion *c)
{
    float alpha = c->opset < 29 ? 25.0F / 46 : 0.54F;
    cosine_window(c, cv_float(c, "alpha", alpha), cv_float(c, "beta", 1 - alpha), 0);
}

static void blackman_window(conversion *c)
{
    cosine_window(c, 0.42, 0.5, 0.08);
}

/* ---- Random numbers. A node with no seed gets one from its place, so that runs repeat. ---- */

static graph_value *random_like(conversion *c, const graph_value *like, aclsim_dtype type)
{
    float seed = cv_float(c, "seed", (float)c->importer->converted);
    forward_int(c, "seed", num_f32_bits(seed));
    forward_int(c, "dtype", type);
    FORWARD(like ? cv_list(c, like->shape.dims, like->shape.rank) : cv_operand(c, 0, "shape"));
    return c->results[0].tensor;
}

static void random_numbers(conversion *c)
{
    graph_value *like = cv_optional(c, 0);
    random_like(c, like, cv_type(c, "dtype", like ? like->type : ACLSIM_F32));
}

static void bernoulli(conversion *c)
{
    graph_value *p = cv_input(c, 0);
    give(c, 0, cv_cast(c, OP("Less", random_like(c, p, p->type), p), cv_type(c, "dtype", p->type)));
}

/* clang-format off */
#define UNIFORM(onnx, inputs) \
    {onnx, inputs, inputs, "RandomUniform", random_numbers, .rules = {KEEP("low"), KEEP("high")}}
#define NORMAL(onnx, inputs) {onnx, inputs, inputs, "RandomStandardNormal", random_numbers, \
    .rules = {KEEP("mean"), KEEP("scale")}}
/* clang-format on */

const onnx_converter onnx_constants[] = {
    {"Constant", 0, 0, .function = constant},
    {"ConstantOfShape", 1, 1, "BroadcastTo", .function = constant_of_shape},
    {"Shape", 1, 1, .function = shape},
    {"Size", 1, 1, .function = size},
    {"Range", 3, 3, .target = NULL},
    {"EyeLike", 1, 1, "Eye", eye_like, .rules = {RENAME("k", "diagonal")}},
    {"HannWindow", 1, 1, .function = hann_window},
    {"HammingWindow", 1, 1, .function = hamming_window},
    {"BlackmanWindow", 1, 1, .function = blackman_window},
    UNIFORM("RandomUniform", 0),
    UNIFORM("RandomUniformLike", 1),
    NORMAL("RandomNormal", 0),
    NORMAL("RandomNormalLike", 1),
    {"Bernoulli", 1, 1, "RandomUniform", .function = bernoulli},
    {0},
};
