"""The ways in which a table or a text can hold baskets."""
