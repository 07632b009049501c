"""What to suggest with a cart. Only `fitting` needs the data or a kernel."""
