"""Kernels that split itemsets into association rules."""
