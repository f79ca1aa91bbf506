# The weekly workflow's case. It names every default source, because a named source that fails or
# comes back empty stops its study, where a default one would only be left out.
title: Luxembourg City
boundary: {lon: 6.13, lat: 49.61, radius_km: 6}

heat:
  seasons: {summer: [7]}  # one month of GloUTCI-M is 270 MB
  thermal: {source: gloutci}
  landsat: {source: landsat, scenes: 2}
  dem: {source: copernicus-dem}
  canopy: {source: eth-canopy}
  land_cover: {source: worldcover}
  et_monthly: {source: terraclimate}
  buildings: {source: 3d-globfp}
  population: {source: worldpop}

phenology:
  greenup: {source: mcd12q2, years: [2012, 2023]}
  climate: {source: terraclimate}

risk:
  baseline: {source: gsod, years: [2006, 2010]}
  recent: {source: isd-lite, years: [2021, 2022], count: 5}
  land_classes: {source: worldcover}

parameters:
  heat.bandwidth: 40
  heat.other_bandwidths: [30]
  heat.min_child_weight: 0.5
  risk.hot_day_c: 30
  risk.heavy_rain_mm: 20
