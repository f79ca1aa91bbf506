"""What every kernel starts with. Importing this does, once, the set-up that most notebooks need."""

import gc
from importlib import import_module
from io import BytesIO

import numpy as np
from matplotlib.figure import Figure

from lib.draw.style import use_style
from lib.trends import mann_kendall

MODULES = [
    "ipykernel.debugger",
    "ipykernel.kernelapp",
    "lib.draw.canvas",
    "lib.models.banded",
    "lib.notebook.opening",
    "lib.thresholds.model",
    "geopandas",
    "pyogrio",
    "rasterio",
    "seaborn",
    "sklearn.ensemble",
]

gc.disable()  # imports leave no garbage
for module in MODULES:
    import_module(module)

# numba and matplotlib finish loading only at their first use.
mann_kendall(np.eye(5), np.arange(5))
use_style()
figure = Figure((2, 2))
figure.add_subplot(title="Title", xlabel="Label")
for kind in ("png", "pdf"):
    figure.savefig(BytesIO(), format=kind)

gc.freeze()  # or every collection in every kernel would walk through all of the above
gc.enable()
gc.set_threshold(20_000)  # figures make objects by the thousand, and most of them stay
