# Ascend 910A: the first generation, with 32 coupled cores. The base of the other coupled chips.
format_version = 1
base = Ascend910B2

clock_mhz = 1000  # published
cube_cores = 32  # published
vector_cores_per_cube = 0  # published
flag_ids = 4  # published

has_bf16 = false  # published
has_fp32_cube = false  # published
has_infnan = false  # published
saturates_by_default = true  # published
saturates_fp32 = true  # guessed: only the general rule is published
has_overflow_switch = false  # published

ub_kib = 256  # published
l1_kib = 1024  # published
l0c_kib = 256  # published
bias_table_kib = 1  # guessed: it stands for the broadcast from UB to L0C

hbm_mib = 32768  # guessed: commonly quoted
hbm_gb_per_s = 1200  # guessed: commonly quoted
hbm_efficiency = 0.92  # fitted
hbm_turnaround_fraction = 0.12  # fitted
hbm_core_bytes_per_cycle = 32  # published
l2_mib = 32  # published
l2_imbalance = 0.9  # fitted
l2_gb_per_s = 2000  # fitted

gm_to_ub_bytes_per_cycle = 110  # published
gm_to_l1_bytes_per_cycle = 110  # published
gm_to_l1_nz_bytes_per_cycle = 110  # published
ub_to_gm_bytes_per_cycle = 64  # published

vector_slow_32bit_cycles = 7  # fitted

l1_to_l0a_bytes_per_cycle = 512  # published
l1_to_l0b_bytes_per_cycle = 256  # published
l0c_to_ub_bytes_per_cycle = 256  # published
l0c_to_ub_start_cycles = 10  # guessed
ub_to_l1_bytes_per_cycle = 128  # published
ub_to_l1_start_cycles = 10  # guessed

block_dispatch_cycles = 70  # fitted
cube_block_start_cycles = 900  # fitted
vector_block_start_cycles = 430  # fitted
max_streams = 2048  # published
max_events = 65535  # published
op_timeout_s = 68  # published
network_gb_per_s = 11.5  # guessed: 100 Gb/s RoCE, less its headers
ai_cpus = 4  # published
