/* Writes the kernel of twice_add.s with the C builder. Usage: build KERNEL_BINARY */
#include <aclsim/builder.h>
#include <stdio.h>

enum { COUNT = 1024, BYTES = COUNT * 4, X_TILE = 0, Y_TILE = BYTES };

static void hand_over(aclsim_builder *b, aclsim_pipe from, aclsim_pipe to)
{
    aclsim_set_flag(b, from, to, 0);
    aclsim_wait_flag(b, from, to, 0);
}

int main(int argc, char **argv)
{
    aclsim_builder *b = aclsim_builder_new("twice_add", ACLSIM_ENGINE_VECTOR);
    aclsim_value row = aclsim_mul(b, aclsim_block_id(b), BYTES);
    aclsim_value x = aclsim_add(b, aclsim_arg(b, 0), row);
    aclsim_value y = aclsim_add(b, aclsim_arg(b, 1), row);
    aclsim_value z = aclsim_add(b, aclsim_arg(b, 2), row);

    ACLSIM_EMIT(b, load, .dst = X_TILE, .src = x, .bytes = BYTES);
    ACLSIM_EMIT(b, load, .dst = Y_TILE, .src = y, .bytes = BYTES);
    hand_over(b, ACLSIM_PIPE_MTE2, ACLSIM_PIPE_V);
    ACLSIM_EMIT(b, vaxpy, .type = ACLSIM_F32, .dst = Y_TILE, .src = X_TILE,
                .value = aclsim_float(2), .count = COUNT);
    hand_over(b, ACLSIM_PIPE_V, ACLSIM_PIPE_MTE3);
    ACLSIM_EMIT(b, store, .dst = z, .src = Y_TILE, .bytes = BYTES);

    aclsim_error error;
    aclsim_kernel *kernel = aclsim_builder_finish(b, &error);
    const char *path = argc > 1 ? argv[1] : "twice_add.bin";
    bool saved = kernel && aclsim_kernels_save(path, &kernel, 1, &error) == ACLSIM_OK;
    if (!saved)
        fprintf(stderr, "%s\n", error.message);
    aclsim_kernel_release(kernel);
    return !saved;
}
