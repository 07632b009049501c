"""Find the combinations of items that are worth the most.

Start with `read`, and ask `bundles` or `top_k`. The manual's reference page lists every name.
"""

import lazy_loader

__version__ = "0.3.0"

# The names in __init__.pyi load on first use, so that the command starts without NumPy or Polars.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
