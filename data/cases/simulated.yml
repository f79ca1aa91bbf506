# Generated at the papers' size, in the real products' encodings, with a planted truth.
title: Simulated cities

heat:
  simulate: {seed: 1}
  scenarios:
    Greener streets and yards: {add: {NDVI: 0.05}}
    A canopy target for the centre: {at_least: {Pland_Tree: 15}, districts: Centre}
    Best use of 20 million: {add: {NDVI: 0.05}, cost: 12000, budget: 20000000}
  cautions:
    - Greenness is a satellite index, about 0 on bare ground and higher with more leaves.

phenology:
  simulate: {seed: 1}

risk:
  # `effect: straight` or `effect: broken` makes the true hazard depend on the built-up share.
  simulate: {seed: 1, effect: none}

effects:
  simulate: {seed: 1}

change:
  simulate: {seed: 1}
