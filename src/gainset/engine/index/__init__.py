"""The TMKU paper's tree of stored itemsets."""
