"""The exact search for low-cost itemsets. Costs are held as negative values."""
