# Ascend 910B2: 24 cube cores, each with two separate vector cores. The base of the other 910Bn.
# docs/profiles.md explains the marks, and `aclsim socs Ascend910B2` describes each key.
format_version = 1

clock_mhz = 1800  # published
cube_cores = 24  # published
vector_cores_per_cube = 2  # published
flag_ids = 8  # published
queue_instructions = 32  # guessed
instruction_budget = 500000000  # guessed: a limit of the simulator, not of the chip

has_bf16 = true  # published
has_fp32_cube = true  # published
has_infnan = true  # published
has_saturation = true  # published
saturates_by_default = false  # published
saturates_fp32 = false  # published
has_overflow_switch = true  # published

ub_kib = 192  # published
l1_kib = 512  # published
l0a_kib = 64  # published
l0b_kib = 64  # published
l0c_kib = 128  # published
bias_table_kib = 1  # published

hbm_mib = 65536  # published
memory_is_hbm = true  # published
hbm_gb_per_s = 1600  # published
hbm_efficiency = 0.95  # fitted
hbm_burst_overhead_bytes = 32  # guessed
hbm_turnaround_fraction = 0.33  # fitted
hbm_latency_ns = 150  # guessed
hbm_core_bytes_per_cycle = 51  # fitted

l2_mib = 192  # published
l2_usable_fraction = 1  # fitted
l2_imbalance = 0.23  # fitted
l2_fetches_per_line = 2.5  # fitted
l2_line_bytes = 512  # published
l2_gb_per_s = 5500  # guessed
l2_latency_cycles = 180  # guessed

gm_to_ub_bytes_per_cycle = 126  # published: the slope of the vendor's curve
gm_to_ub_start_cycles = 20  # guessed
gm_to_l1_bytes_per_cycle = 174  # published: the slope of the vendor's curve
gm_to_l1_start_cycles = 20  # guessed
gm_to_l1_nz_bytes_per_cycle = 103  # fitted
gm_to_l1_nz_start_cycles = 40  # guessed
ub_to_gm_bytes_per_cycle = 73  # published: the slope of the vendor's curve
ub_to_gm_start_cycles = 20  # guessed
l0c_to_gm_bytes_per_cycle = 123  # published: the slope of the vendor's curve
l0c_to_gm_start_cycles = 18  # published: the intercept of the vendor's curve
burst_cycles = 2  # guessed
misaligned_efficiency = 0.7  # published

scalar_cycles = 1  # guessed
scalar_ub_cycles = 10  # guessed
scalar_gm_cycles = 100  # guessed
flag_cycles = 4  # guessed
cross_flag_cycles = 200  # guessed

vector_start_cycles = 12  # published: 10 to 14, by instruction
vector_simple_16bit_cycles = 1  # published
vector_simple_32bit_cycles = 1  # published
vector_simple_drain_cycles = 15  # published: 13 to 18, by instruction
vector_slow_16bit_cycles = 4  # published
vector_slow_32bit_cycles = 2  # published
vector_slow_drain_cycles = 20  # published: 18 to 25, by instruction
vector_cast_16bit_cycles = 1  # published
vector_cast_32bit_cycles = 1  # published
vector_cast_drain_cycles = 15  # guessed
vector_reduce_16bit_cycles = 7  # published
vector_reduce_32bit_cycles = 7  # published
vector_reduce_drain_cycles = 32  # published
vector_block_reduce_16bit_cycles = 7  # published
vector_block_reduce_32bit_cycles = 1  # published
vector_block_reduce_drain_cycles = 24  # published
vector_indexed_16bit_cycles = 16  # guessed
vector_indexed_32bit_cycles = 8  # guessed
vector_indexed_drain_cycles = 24  # guessed
vector_transpose_16bit_cycles = 2  # guessed
vector_transpose_32bit_cycles = 2  # guessed
vector_transpose_drain_cycles = 20  # guessed
ub_bank_groups = 16  # published
ub_bank_slice_kib = 64  # guessed: it fits the vendor's worked examples

cube_start_cycles = 6  # published
cube_drain_cycles = 8  # guessed
cube_efficiency = 0.98  # fitted
cube_fp32_depth = 4  # published
l1_to_l0a_bytes_per_cycle = 256  # published
l1_to_l0a_start_cycles = 2  # published
l1_to_l0b_bytes_per_cycle = 128  # published
l1_to_l0b_start_cycles = 2  # guessed
l1_to_bias_bytes_per_cycle = 32  # published
l1_to_bias_start_cycles = 0  # published
l0c_to_ub_bytes_per_cycle = 256  # guessed: a split chip has no such path
l0c_to_ub_start_cycles = 10  # guessed: a split chip has no such path
ub_to_l1_bytes_per_cycle = 128  # guessed: a split chip has no such path
ub_to_l1_start_cycles = 10  # guessed: a split chip has no such path
l1_fill_bytes_per_cycle = 256  # guessed
l1_fill_start_cycles = 10  # guessed

task_gap_ns = 500  # guessed
kernel_start_ns = 600  # guessed
block_dispatch_cycles = 210  # fitted
cube_block_start_cycles = 4900  # fitted
vector_block_start_cycles = 1210  # fitted
max_streams = 1984  # published
max_events = 65536  # published
op_timeout_s = 1091  # published

ai_cpus = 6  # published
ai_cpu_start_ns = 30000  # guessed
ai_cpu_operations_per_ns = 1  # guessed
ai_cpu_gb_per_s = 10  # guessed

host_link_gb_per_s = 25  # guessed: PCIe 4.0 x16
host_copy_start_ns = 8000  # guessed
device_copy_gb_per_s = 1000  # guessed
device_copy_start_ns = 1500  # guessed

server_devices = 8  # published
link_gb_per_s = 19.5  # fitted: profiles show 18.7 to 19.5
link_latency_ns = 1500  # guessed
network_gb_per_s = 23  # guessed: 200 Gb/s RoCE, less its headers
network_latency_ns = 5000  # guessed
message_start_ns = 3000  # fitted
collective_start_ns = 26000  # fitted

host_call_ns = 500  # guessed
host_launch_ns = 5100  # fitted: the fastest measured loops
host_synchronize_ns = 5000  # guessed
host_malloc_ns = 20000  # guessed
