# Ascend 910B3: a 910B2 with fewer cores. No measurements of it stand behind this profile.
format_version = 1
base = Ascend910B2

cube_cores = 20  # published
