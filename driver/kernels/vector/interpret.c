/* Runs an expression on the AI CPU, one element at a time. Values travel as their raw bits. */
#include <math.h>
#include <stdlib.h>

#include "driver/kernels/vector/vector.h"
#include "isa/numbers/lanes.h"

#define LIBRARY_OPERATIONS 40 /* what a function such as sin costs, in simple operations */

typedef struct cpu_program {
    tensor_shape shape;          /* with the reduced axes last */
    int axis_of[SHAPE_MAX_RANK]; /* the expression's axis for each of those */
    int64_t run;                 /* elements along the reduced axes */
    int node_count, input_count, output_count;
    int16_t results[EXPR_MAX_OUTPUTS];
    expr_node nodes[];
} cpu_program;

static double as_double(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint64_t double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, isnan(value) ? &(double){NAN} : &value, sizeof bits);
    return bits;
}

static double float_lane(aclsim_opcode opcode, double x, double y, double z)
{
    switch (opcode) {
    case ACLSIM_OP_vadd:
        return x + y;
    case ACLSIM_OP_vsub:
        return x - y;
    case ACLSIM_OP_vmul:
        return x * y;
    case ACLSIM_OP_vdiv:
        return x / y;
    case ACLSIM_OP_vmax:
        return x > y || isnan(x) ? x : y;
    case ACLSIM_OP_vmin:
        return x < y || isnan(x) ? x : y;
    case ACLSIM_OP_vmla:
        return fma(x, y, z);
    case ACLSIM_OP_vlrelu:
        return x < 0 ? x * y : x;
    case ACLSIM_OP_vabs:
        return fabs(x);
    case ACLSIM_OP_vrelu:
        return x <= 0 ? 0 : x;
    case ACLSIM_OP_vexp:
        return (double)expl(x);
    case ACLSIM_OP_vln:
        return (double)logl(x);
    case ACLSIM_OP_vsqrt:
        return sqrt(x);
    case ACLSIM_OP_vrsqrt:
        return 1 / sqrt(x);
    default:
        return 1 / x;
    }
}

static bool is_less(bool is_signed, uint64_t x, uint64_t y)
{
    return is_signed ? (int64_t)x < (int64_t)y : x < y;
}

/* On values extended to 64 bits. */
static uint64_t integer_lane(aclsim_opcode opcode, bool is_signed, uint64_t x, uint64_t y)
{
    bool negative = is_less(is_signed, x, 0);
    switch (opcode) {
    case ACLSIM_OP_vadd:
        return x + y;
    case ACLSIM_OP_vsub:
        return x - y;
    case ACLSIM_OP_vmul:
        return x * y;
    case ACLSIM_OP_vdiv:
        if (y == 0 || (is_signed && y == UINT64_MAX))
            return y * x;
        return is_signed ? (uint64_t)((int64_t)x / (int64_t)y) : x / y;
    case ACLSIM_OP_vmax:
        return is_less(is_signed, x, y) ? y : x;
    case ACLSIM_OP_vmin:
        return is_less(is_signed, x, y) ? x : y;
    case ACLSIM_OP_vabs:
        return negative ? -x : x;
    case ACLSIM_OP_vrelu:
        return negative ? 0 : x;
    case ACLSIM_OP_vand:
        return x & y;
    case ACLSIM_OP_vor:
        return x | y;
    case ACLSIM_OP_vxor:
        return x ^ y;
    case ACLSIM_OP_vshl:
        return y < 64 ? x << y : 0;
    case ACLSIM_OP_vshr:
        return negative ? ~(y < 64 ? ~x >> y : 0) : y < 64 ? x >> y : 0;
    default:
        return ~x;
    }
}

static uint64_t lane(aclsim_opcode opcode, aclsim_dtype type, const uint64_t *args, num_env *env)
{
    if (dtype_in_set(type, isa_table[opcode].types))
        return num_lane(opcode, type, args[0], args[1], args[2], env);
    if (type == ACLSIM_F64)
        return double_bits(
            float_lane(opcode, as_double(args[0]), as_double(args[1]), as_double(args[2])));
    uint64_t result = integer_lane(opcode, dtype_is_signed(type), num_to_register(type, args[0]),
                                   num_to_register(type, args[1]));
    return num_from_register(type, (int64_t)result, NULL);
}

static bool compare(aclsim_cond cond, aclsim_dtype type, uint64_t x, uint64_t y)
{
    if (dtype_bytes(type) < 8)
        return num_compare(cond, type, x, y);
    bool is_float = type == ACLSIM_F64, is_signed = dtype_is_signed(type);
    bool less = is_float ? as_double(x) < as_double(y) : is_less(is_signed, x, y);
    bool greater = is_float ? as_double(x) > as_double(y) : is_less(is_signed, y, x);
    bool equal = is_float ? as_double(x) == as_double(y) : x == y;
    return (bool[]){equal, less || greater, less, less || equal, greater, greater || equal}[cond];
}

/* For a node that is not a leaf. A reduction or scan finds its running value in `values` too. */
static uint64_t evaluate(const cpu_program *program, int id, const uint64_t *values, bool starts,
                         num_env *env)
{
    const expr_node *node = &program->nodes[id];
    aclsim_dtype from = program->nodes[node->args[0]].type;
    uint64_t args[3];
    for (int i = 0; i < 3; i++)
        args[i] = node->args[i] < 0 ? 0 : values[node->args[i]];
    if (node->kind == EXPR_BITS || (crosses_lanes(node) && starts))
        return args[0];
    if (crosses_lanes(node))
        return lane(node->opcode, from, (uint64_t[]){values[id], args[0], 0}, env);
    if (node->kind == EXPR_LIBRARY) {
        double x = as_double(args[0]);
        return double_bits(
            (double)(node->args[1] < 0 ? node->unary(x) : node->binary(x, as_double(args[1]))));
    }
    switch (node->opcode) {
    case ACLSIM_OP_vcast:
        return num_convert(node->type, from, args[0], node->mode, !dtype_is_float(from), env);
    case ACLSIM_OP_vcmp:
        return compare(node->mode, from, args[0], args[1]);
    case ACLSIM_OP_vsel:
        return args[2] ? args[0] : args[1];
    default:
        return lane(node->opcode, from, args, env);
    }
}

static void *element_at(const cpu_tensor *tensor, const int64_t *position)
{
    int64_t offset = 0;
    for (int d = 0; d < tensor->view.shape.rank; d++)
        offset += position[d] * tensor->view.strides[d];
    return (char *)tensor->data + offset * (int64_t)dtype_bytes(tensor->view.type);
}

static aclsim_status run(const void *params, const cpu_tensor *tensors, dev_cpu_work *work,
                         aclsim_error *error)
{
    (void)error;
    const cpu_program *program = params;
    int64_t position[SHAPE_MAX_RANK] = {0};
    uint64_t values[EXPR_MAX_NODES] = {0};
    num_env env = {0};
    for (int64_t i = 0, count = shape_elements(&program->shape); i < count; i++) {
        for (int n = 0; n < program->node_count; n++) {
            const expr_node *node = &program->nodes[n];
            if (node->kind == EXPR_INPUT)
                values[n] = num_load(node->type, element_at(&tensors[node->mode], position));
            else if (node->args[0] < 0)
                values[n] = node->kind == EXPR_INDEX ? (uint64_t)position[node->mode] : node->bits;
            else
                values[n] = evaluate(program, n, values, i % program->run == 0, &env);
        }
        for (int k = 0; k < program->output_count; k++) {
            const cpu_tensor *output = &tensors[program->input_count + k];
            num_store(output->view.type, element_at(output, position), values[program->results[k]]);
        }
        for (int d = program->shape.rank - 1; d >= 0; d--) {
            if (++position[program->axis_of[d]] < program->shape.dims[d])
                break;
            position[program->axis_of[d]] = 0;
        }
    }
    work->overflowed |= env.overflowed;
    return ACLSIM_OK;
}

aclsim_status expr_plan_on_cpu(planner *p, const expr *e, aclsim_error *error)
{
    size_t bytes = sizeof(cpu_program) + e->node_count * sizeof(expr_node);
    cpu_program *program = malloc(bytes);
    if (!program)
        return out_of_memory(error);
    *program = (cpu_program){.run = expr_reduced_count(e),
                             .node_count = e->node_count,
                             .input_count = e->input_count,
                             .output_count = e->output_count};
    memcpy(program->results, e->results, sizeof e->results);
    memcpy(program->nodes, e->nodes, e->node_count * sizeof(expr_node));
    for (int reduced = 0; reduced < 2; reduced++) {
        for (int d = 0; d < e->shape.rank; d++) {
            if (has_axis(e->reduced, d) == reduced) {
                program->axis_of[program->shape.rank] = d;
                program->shape.dims[program->shape.rank++] = e->shape.dims[d];
            }
        }
    }
    int64_t operations = 0;
    for (int n = 0; n < e->node_count; n++)
        operations +=
            e->nodes[n].kind == EXPR_LIBRARY ? LIBRARY_OPERATIONS : e->nodes[n].args[0] >= 0;
    plan_cpu_step step = {
        run,        program,        bytes,           e->inputs,
        e->outputs, e->input_count, e->output_count, operations * shape_elements(&e->shape)};
    aclsim_status status = plan_cpu(p, &step, error);
    free(program);
    return status;
}
