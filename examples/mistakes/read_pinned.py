"""race: the host reads pinned memory while its copy is pending."""

import sys

import acl

BYTES, HUGE_FIRST, DEVICE_TO_HOST = 1024, 0, 2

acl.rt.set_device(0)
stream, _ = acl.rt.create_stream()
result, _ = acl.rt.malloc(BYTES, HUGE_FIRST)
host, _ = acl.rt.malloc_host(BYTES)
acl.rt.memset(result, BYTES, 1, BYTES)

acl.rt.memcpy_async(host, BYTES, result, BYTES, DEVICE_TO_HOST, stream)
if "fixed" in sys.argv:
    acl.rt.synchronize_stream(stream)
print(sum(acl.util.ptr_to_bytes(host, BYTES)))  # the mistake

acl.rt.destroy_stream(stream)
acl.rt.free_host(host)
acl.rt.free(result)
acl.rt.reset_device(0)
