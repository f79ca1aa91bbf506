"""How much a predictor matters, whether its effect bends, how sharply, and where."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
