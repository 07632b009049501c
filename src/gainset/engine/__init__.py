"""The compiled kernels and their drivers: arrays in, arrays out."""
