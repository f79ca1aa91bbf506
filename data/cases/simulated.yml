# Generated at the papers' size, in the real products' encodings, with a planted truth.
title: Simulated cities

heat:
  simulate: {seed: 1}

phenology:
  simulate: {seed: 1}

risk:
  # `effect: straight` or `effect: broken` makes the true hazard depend on the built-up share.
  simulate: {seed: 1, effect: none}

effects:
  simulate: {seed: 1}

change:
  simulate: {seed: 1}
