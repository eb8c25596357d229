from bench.offline import keep_libraries_offline

keep_libraries_offline()
