"""Kernels over whole transactions: numbering, finding, scoring and cutting them."""
