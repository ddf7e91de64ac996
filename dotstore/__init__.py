"""Chains, trees, graphs and diagrams of thought, in SQL.

`__init__.pyi` lists the public names. Each is imported on first use, so that a command pays only for what it needs.
"""

import lazy_loader as _lazy

from dotstore.release import RELEASE as __version__  # noqa: F401

__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)
