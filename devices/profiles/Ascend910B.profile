# Ascend 910B: a first-generation part like the 910A, and no relative of the 910B1 to 910B4.
format_version = 1
base = Ascend910A

clock_mhz = 900  # published
cube_cores = 30  # published
