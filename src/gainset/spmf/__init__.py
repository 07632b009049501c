"""SPMF's algorithm names, parameters and configuration file."""
