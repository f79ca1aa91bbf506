"""What each notebook hands on: one frozen dataclass a notebook, in a module for each study."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
