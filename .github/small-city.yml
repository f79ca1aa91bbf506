# The smallest case that takes every default source. The weekly workflow runs it.
title: Luxembourg City
boundary: {lon: 6.13, lat: 49.61, radius_km: 6}

heat:
  thermal: {source: landsat, scenes: 2}
  landsat: {source: landsat, scenes: 2}
  seasons: {summer: [6, 7, 8]}

phenology:
  greenup: {source: mcd12q2, years: [2012, 2023]}

risk:
  baseline: {source: gsod, years: [2006, 2010]}
  recent: {source: isd-lite, years: [2021, 2022], count: 5}

parameters:
  heat.bandwidth: 40
  heat.other_bandwidths: [30]
  heat.min_child_weight: 0.5
  risk.hot_day_c: 30
  risk.heavy_rain_mm: 20
