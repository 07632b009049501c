"""Dictionaries of itemsets: candidates, greedy selection and coding."""
