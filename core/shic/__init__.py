"""Find natural selection in genomes.

The public API is listed in `__init__.pyi`. Each name is imported on first use, so that
registering a plugin is cheap.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
