import os

from bench.offline import keep_libraries_offline

keep_libraries_offline()
# The test processes already fill the cores; their OpenMP threads would spin waiting for each other.
os.environ["OMP_NUM_THREADS"] = "1"
