"""Dictionaries of itemsets."""
