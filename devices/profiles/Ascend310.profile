# Ascend 310: 2 coupled cores. No measurements of it stand behind this profile.
# Its fitted keys are those of the 910A, which has the same kind of core.
format_version = 1
base = Ascend910A

clock_mhz = 680  # published
cube_cores = 2  # published
ub_kib = 248  # published

hbm_mib = 8192  # guessed: commonly quoted
memory_is_hbm = false  # published
hbm_gb_per_s = 51  # guessed: commonly quoted
hbm_core_bytes_per_cycle = 67  # published
l2_mib = 8  # published
l2_gb_per_s = 261  # guessed: both cores reading and writing at their full rates

gm_to_ub_bytes_per_cycle = 128  # published
gm_to_l1_bytes_per_cycle = 128  # published
gm_to_l1_nz_bytes_per_cycle = 128  # published
ub_to_gm_bytes_per_cycle = 64  # published

max_streams = 1024  # guessed
max_events = 1023  # guessed
host_link_gb_per_s = 3.2  # guessed: PCIe 3.0 x4
device_copy_gb_per_s = 50  # guessed
