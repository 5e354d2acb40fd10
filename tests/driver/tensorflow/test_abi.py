"""The plug-in's own declarations of TensorFlow's interface, against TensorFlow's headers."""

import re
import subprocess

import tensorflow as tf

from tensorflow_runs import SOURCE

# Ours, theirs, then the members that the plug-in touches, as ours:theirs.
STRUCTS = """
tf_buffer TF_Buffer data size:length release:data_deallocator
tf_placement TF_AllocatorAttributes on_host
tf_memory SP_DeviceMemoryBase address:opaque bytes:size payload
tf_device SP_Device ordinal handle:device_handle hardware:hardware_name vendor:device_vendor
tf_new_device SE_CreateDeviceParams ordinal device
tf_new_table SE_CreateStreamExecutorParams table:stream_executor
tf_new_table SE_CreateDeviceFnsParams table:device_fns
tf_device_facts SP_DeviceFns numa_node:get_numa_node gflops:get_gflops
tf_timers SP_TimerFns nanoseconds
tf_executor SP_StreamExecutor allocate deallocate allocate_host:host_memory_allocate
    deallocate_host:host_memory_deallocate statistics:get_allocator_stats usage:device_memory_usage
    create_stream destroy_stream depend:create_stream_dependency stream_status:get_stream_status
    create_event destroy_event event_status:get_event_status record_event wait_for_event
    create_timer destroy_timer start_timer stop_timer to_host:memcpy_dtoh to_device:memcpy_htod
    between:memcpy_dtod to_host_now:sync_memcpy_dtoh to_device_now:sync_memcpy_htod
    between_now:sync_memcpy_dtod block_for_event:block_host_for_event
    block_for_stream:block_host_until_done block_for_all:synchronize_all_activity zero:mem_zero
    fill:memset fill32:memset32 call_back:host_callback
tf_platform SP_Platform name type uses_bfc_allocator:use_bfc_allocator
    grows_memory:force_memory_growth
tf_platform_functions SP_PlatformFns count_devices:get_device_count create_device destroy_device
    create_facts:create_device_fns destroy_facts:destroy_device_fns
    create_executor:create_stream_executor destroy_executor:destroy_stream_executor
    create_timers:create_timer_fns destroy_timers:destroy_timer_fns
tf_new_platform SE_PlatformRegistrationParams platform functions:platform_fns destroy_platform
    destroy_functions:destroy_platform_fns
tf_passes TP_OptimizerConfigs layout:layout_optimizer remapper:remapping
    scoped_allocator:scoped_allocator_optimization
tf_optimizer TP_Optimizer optimize:optimize_func
tf_new_optimizer TP_OptimizerRegistrationParams device_type passes:optimizer_configs optimizer
"""
CONSTANTS = """TF_INVALID:TF_INVALID_ARGUMENT TF_EXHAUSTED:TF_RESOURCE_EXHAUSTED TF_UNIMPLEMENTED
TF_INTERNAL TF_INT32 TF_INT64 TF_RESOURCE TF_STRING TF_COMPLEX64 TF_BOOL TF_COMPLEX128 TF_VARIANT
TF_EVENT_COMPLETE:SE_EVENT_COMPLETE TF_OPTIMIZER_OFF:TF_TriState_Off"""
HEADERS = (
    "experimental/stream_executor/stream_executor",
    "experimental/grappler/grappler",
    "kernels",
)


def expressions(side):
    for line in re.split(r"\n(?! )", STRUCTS.strip()):
        words = line.split()
        yield f"sizeof({words[side]})"
        for member in (word.split(":")[-side] for word in words[2:]):
            yield f"offsetof({words[side]}, {member})"
            yield f"sizeof((({words[side]} *)0)->{member})"
    yield from (word.split(":")[-side] for word in CONSTANTS.split())


def values(folder, side, root, headers):
    includes = "".join(f'#include "{header}.h"\n' for header in ("stdio", *headers))
    prints = "".join(f'printf("%d ", (int)({each}));\n' for each in expressions(side))
    program = folder / f"side{side}"
    command = ["cc", "-w", f"-I{root}", f"-I{root}/isa/include", "-xc", "-", "-o", program]
    subprocess.run(command, input=f"{includes}int main(void){{{prints}}}", text=True, check=True)
    return dict(zip(expressions(0), subprocess.check_output(program).split(), strict=True))


def test_layouts_and_constants_are_those_of_the_headers(tmp_path):
    theirs = values(tmp_path, 1, tf.sysconfig.get_include(), [f"tensorflow/c/{h}" for h in HEADERS])
    assert values(tmp_path, 0, SOURCE, ["driver/tensorflow/abi"]) == theirs
