"""How kernels are compiled, and how a search shares its work between threads."""
