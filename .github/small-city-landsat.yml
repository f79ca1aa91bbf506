# The weekly workflow's second case: the response that the manual's first example takes.
title: Luxembourg City

heat:
  boundary: {lon: 6.13, lat: 49.61, radius_km: 6}
  seasons: {summer: [6, 7, 8]}
  thermal: {source: landsat, scenes: 2}
  land_cover: {source: worldcover}

parameters:
  heat.bandwidth: 40
  heat.other_bandwidths: [30]
  heat.min_child_weight: 0.5
