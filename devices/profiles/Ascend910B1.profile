# Ascend 910B1: a 910B2 with a faster clock. No measurements of it stand behind this profile.
format_version = 1
base = Ascend910B2

clock_mhz = 1850  # published
