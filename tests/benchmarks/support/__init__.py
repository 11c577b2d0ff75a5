"""What the benchmarks share. The modules beside this package are the commands."""
