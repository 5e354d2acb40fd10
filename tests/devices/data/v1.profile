# Format version 1. Every release must read this file, so it never changes.
format_version = 1
base = Ascend910B4
name = Small card

cube_cores = 10  # a note
hbm_gb_per_s = 412.5
l2_mib = 48
has_saturation = false
