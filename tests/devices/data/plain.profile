# A chip of round numbers, for working times out by hand. A cycle is a nanosecond.
base = Ascend910B2
clock_mhz = 1000
cube_cores = 2
queue_instructions = 32

hbm_mib = 1024
hbm_gb_per_s = 128
hbm_efficiency = 1
hbm_burst_overhead_bytes = 0
hbm_turnaround_fraction = 0
hbm_latency_ns = 100
hbm_core_bytes_per_cycle = 64
l2_mib = 1
l2_usable_fraction = 1
l2_imbalance = 0
l2_fetches_per_line = 1
l2_gb_per_s = 1024
l2_latency_cycles = 50
gm_to_ub_bytes_per_cycle = 128
gm_to_ub_start_cycles = 10
ub_to_gm_bytes_per_cycle = 64
ub_to_gm_start_cycles = 10
burst_cycles = 2
misaligned_efficiency = 0.5

scalar_cycles = 1
flag_cycles = 5
cross_flag_cycles = 100
vector_start_cycles = 10
vector_simple_16bit_cycles = 1
vector_simple_drain_cycles = 20
cube_efficiency = 1

task_gap_ns = 200
kernel_start_ns = 1000
block_dispatch_cycles = 0
cube_block_start_cycles = 0
vector_block_start_cycles = 0

ai_cpus = 1
ai_cpu_start_ns = 1000
ai_cpu_operations_per_ns = 2
ai_cpu_gb_per_s = 10
host_link_gb_per_s = 16
host_copy_start_ns = 1000
device_copy_gb_per_s = 1024
device_copy_start_ns = 500
