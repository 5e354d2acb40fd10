"""C = A + B, by the model that atc makes from add.json. Usage: add.py MODEL_FOLDER"""

import sys

import numpy as np

import acl

SHAPE = (8, 16)
ACL_INT32, ACL_FORMAT_ND, NUMPY_INT32 = 3, 2, 5
HUGE_FIRST, HOST_TO_DEVICE, DEVICE_TO_HOST = 0, 1, 2


def check(ret: int) -> None:
    if ret != 0:
        sys.exit(f"ACL gave {ret}: {acl.get_recent_err_msg()}")


def value(result: tuple[int, int]) -> int:
    check(result[1])
    return result[0]


def main(model_folder: str) -> int:
    a, b = np.random.default_rng(0).integers(100, size=(2, *SHAPE), dtype=np.int32)

    check(acl.init())
    check(acl.rt.set_device(0))
    context = value(acl.rt.create_context(0))
    stream = value(acl.rt.create_stream())
    check(acl.op.set_model_dir(model_folder))

    attr = acl.op.create_attr()
    descs = [acl.create_tensor_desc(ACL_INT32, SHAPE, ACL_FORMAT_ND) for _ in range(3)]
    size = acl.get_tensor_desc_size(descs[0])
    blocks = [value(acl.rt.malloc(size, HUGE_FIRST)) for _ in descs]
    buffers = [acl.create_data_buffer(block, size) for block in blocks]
    for block, array in zip(blocks, (a, b)):
        check(acl.rt.memcpy(block, size, acl.util.numpy_to_ptr(array), size, HOST_TO_DEVICE))

    check(acl.op.execute("Add", descs[:2], buffers[:2], descs[2:], buffers[2:], attr, stream))
    check(acl.rt.synchronize_stream(stream))

    host = value(acl.rt.malloc_host(size))
    check(acl.rt.memcpy(host, size, blocks[2], size, DEVICE_TO_HOST))
    c = acl.util.ptr_to_numpy(host, SHAPE, NUMPY_INT32)
    right = np.count_nonzero(c == a + b)
    print(c)
    print(f"Add on {acl.get_soc_name()}: {right} of {a.size} sums are right")

    check(acl.rt.free_host(host))
    for desc, buffer, block in zip(descs, buffers, blocks):
        check(acl.destroy_data_buffer(buffer))
        check(acl.rt.free(block))
        acl.destroy_tensor_desc(desc)
    acl.op.destroy_attr(attr)
    check(acl.rt.destroy_stream(stream))
    check(acl.rt.destroy_context(context))
    check(acl.rt.reset_device(0))
    check(acl.finalize())
    return int(right != a.size)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1] if len(sys.argv) > 1 else "op_models"))
