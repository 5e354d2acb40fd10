# Ascend 310P3: 8 coupled cores. Its 7 separate vector cores are not modelled.
# No measurements of it stand behind this profile: its fitted keys are those of the 910A.
format_version = 1
base = Ascend910A

clock_mhz = 1060  # published
cube_cores = 8  # published
flag_ids = 8  # published

hbm_mib = 24576  # published
memory_is_hbm = false  # published
hbm_gb_per_s = 205  # guessed: commonly quoted
l2_mib = 16  # published
l2_gb_per_s = 967  # guessed: every core at its full rate

gm_to_ub_bytes_per_cycle = 114  # published
gm_to_l1_bytes_per_cycle = 114  # published
gm_to_l1_nz_bytes_per_cycle = 114  # published
ub_to_gm_bytes_per_cycle = 114  # published
l0c_to_ub_bytes_per_cycle = 512  # published
ub_to_l1_bytes_per_cycle = 256  # published

max_streams = 1024  # published
max_events = 1023  # published
op_timeout_s = 547  # published
ai_cpus = 7  # published
