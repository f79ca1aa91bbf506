from . import (
    composite as composite,
    risk_names as risk_names,
    spectral as spectral,
    weather as weather,
)
from .buildings import (
    building_form as building_form,
    with_storeys as with_storeys,
)
from .landscape import (
    area_weighted as area_weighted,
    merge_classes as merge_classes,
)
from .seasons import (
    always_zero as always_zero,
    default_seasons as default_seasons,
    seasonal_means as seasonal_means,
)
