"""Clusters of transactions."""
