"""Single steps of the studies, in rooms: `from lib import draw`, then `draw.panels(...)`.

A room's `__init__.pyi` lists the names that it offers. Each is imported when it is first used.
"""
