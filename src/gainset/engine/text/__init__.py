"""SPMF's lines, parsed and spelt."""
