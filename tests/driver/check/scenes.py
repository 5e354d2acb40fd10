"""One program for many rules. A line that must get a finding ends with "# gets KIND"."""

import acl

rt = acl.rt
N, TO_DEVICE, TO_HOST, ON_DEVICE = 1024, 1, 2, 3


def blank(size=N):
    return rt.malloc(size, 0)[0]


def zeros():
    memory = blank()
    rt.memset(memory, N, 0, N)
    return memory


def run(op, x, y, stream, size=N):
    desc = [acl.create_tensor_desc(0, [size // 4], 2)]
    buffers = [acl.create_data_buffer(x, size)], [acl.create_data_buffer(y, size)]
    return acl.op.compile_and_execute(op, desc, buffers[0], desc, buffers[1], 0, 0, 0, None, stream)


def event_after(stream):
    event = rt.create_event()[0]
    rt.record_event(event, stream)
    return event


assert rt.get_device()[1] != 0  # only a question
rt.set_device(0)
a, b, c = (rt.create_stream()[0] for _ in range(3))
host = rt.malloc_host(N)[0]

# A copy passes on that bytes were never written.
x, y = blank(), zeros()
rt.memset(x, N, 0, N // 2)
rt.memcpy(host, N, x, N, TO_HOST)
rt.memcpy(y, N, x, N, ON_DEVICE)
run("Abs", y, blank(), a, N // 2)
run("Abs", y, blank(), a)  # gets uninitialized-read
x = blank()
run("Abs", x, x, a)  # gets uninitialized-read

# Streams may share a buffer to read, or write apart in it.
x, y = zeros(), blank()
run("Abs", x, y, a, N // 2)
run("Abs", x, y + N // 2, b, N // 2)
rt.memcpy(host, N, x, N, TO_HOST)
rt.memset(x + N // 2, 4, 0, 4)
rt.memset(x + N // 2 - 1, 1, 0, 1)  # gets race
rt.synchronize_device()

# The rows of 2D copies interleave.
rt.memcpy2d_async(x, 64, host, 64, 32, 16, TO_DEVICE, a)
rt.memcpy2d_async(x + 32, 64, host, 64, 32, 16, TO_DEVICE, b)
rt.memset_async(x + 64 * 9 + 31, 1, 0, 1, b)  # gets race
rt.synchronize_device()

# Order passes along events, and through the host.
run("Abs", x, y, a)
rt.stream_wait_event(b, event_after(a))
rt.stream_wait_event(c, event_after(b))
run("Abs", y, x, c)
rt.synchronize_event(event_after(c))
run("Abs", x, y, b)
while rt.stream_query(b)[0] != 0:
    pass
rt.memcpy(host, N, y, N, TO_HOST)

# An event covers only what came before it, and a wait only its own stream.
early = event_after(a)
run("Abs", x, y, a)
rt.synchronize_event(early)
rt.synchronize_stream(b)
rt.memcpy(host, N, y, N, TO_HOST)  # gets race
rt.synchronize_device()

# Pinned memory.
rt.memcpy_async(host, N, x, N, TO_HOST, a)
rt.memcpy_async(y, N, host, N, TO_DEVICE, b)  # gets race
rt.synchronize_device()
rt.memcpy_async(host, N, x, N, TO_HOST, a)
rt.memcpy(y, N, host, N, TO_DEVICE)  # gets race
rt.synchronize_device()
rt.memcpy_async(x, N, host, N, TO_DEVICE, a)
with open("/dev/zero", "rb", buffering=0) as file:
    assert file.readinto(acl.util.ptr_to_numpy(host, [N], 2)) == N  # gets race
rt.memcpy_async(x, N, host, N, TO_DEVICE, a)
rt.free_host(host)  # gets use-after-free
rt.free_host(host)  # gets bad-free
rt.synchronize_device()

# An array does not keep the memory that it views.
host = rt.malloc_host(N)[0]
view = acl.util.ptr_to_numpy(host, [N], 2)
view[:] = 7
rt.free_host(host)
assert view[3] == 7  # gets use-after-free

# A stale pointer is not taken for the next allocation.
rt.free(x)
zeros()
rt.memset(x, N, 0, N)  # gets use-after-free
run("Abs", x, y, a)  # gets use-after-free
rt.synchronize_device()
rt.free(x)  # gets bad-free
run("Abs", zeros(), blank(N // 4), a)  # gets out-of-bounds
rt.synchronize_device()

# Another device's event orders too.
run("Abs", y, y, a)
done = event_after(a)
rt.set_device(1)
rt.device_enable_peer_access(0, 0)
x = blank()
rt.memcpy_async(x, N, y, N, ON_DEVICE, 0)  # gets race
rt.stream_wait_event(0, done)
rt.memcpy_async(x, N, y, N, ON_DEVICE, 0)
rt.synchronize_stream(0)
rt.destroy_stream(a)  # gets wrong-context
rt.free(y)
rt.reset_device(1)

# A time limit excuses a wait that the program could still end, but not a circle.
rt.set_device(0)
first, second = (rt.create_event()[0] for _ in range(2))
rt.stream_wait_event(a, first)
rt.record_event(second, a)
assert rt.synchronize_stream_with_timeout(a, 1) != 0
rt.stream_wait_event(c, second)
rt.record_event(first, c)
assert rt.synchronize_stream_with_timeout(a, 1) != 0  # gets deadlock
rt.destroy_stream_force(a)

rt.stream_wait_event(b, rt.create_event()[0])
rt.synchronize_stream(b)  # gets deadlock
rt.destroy_stream_force(b)
rt.reset_device_force(0)
rt.synchronize_stream(a)  # gets stale-handle
print("ended")
