# Ascend 910B4: fewer and slower cores than a 910B2, and half of its L2 and HBM.
format_version = 1
base = Ascend910B2

clock_mhz = 1650  # fitted: cycles over time in a real card's profile; 1500 is published
cube_cores = 20  # published
hbm_mib = 32768  # published
hbm_gb_per_s = 800  # published
l2_mib = 96  # published
l2_gb_per_s = 3300  # fitted
