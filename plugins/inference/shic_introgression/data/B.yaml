description: >-
  Graph B of Yair, Lee and Coop: graph A with a later pulse from Neanderthals.
doi: [https://doi.org/10.1101/2020.10.04.325183]
time_units: generations
defaults:
  epoch: {start_size: 10000}
demes:
  - {name: Root, epochs: [{end_time: 16000}]}
  - {name: Neanderthal, ancestors: [Root], epochs: [{start_size: 2500}]}
  - {name: Modern, ancestors: [Root], epochs: [{end_time: 2500}]}
  - {name: Africa, ancestors: [Modern]}
  - {name: Eurasia, ancestors: [Modern], epochs: [{end_time: 1724}]}
  - {name: East_Asia, ancestors: [Eurasia]}
  - {name: West_Eurasia, ancestors: [Eurasia], epochs: [{end_time: 1552}]}
  - {name: EurUP, ancestors: [West_Eurasia]}
  - {name: Europe_ancestor, ancestors: [West_Eurasia], epochs: [{end_time: 1379}]}
  - {name: Europe, ancestors: [Europe_ancestor]}
  - {name: Steppe, ancestors: [Europe_ancestor]}
  - {name: EF, ancestors: [Europe_ancestor]}
  - {name: WHG, ancestors: [Europe_ancestor]}
pulses:
  - {sources: [Neanderthal], dest: Eurasia, time: 1988, proportions: [0.02]}
  - {sources: [WHG], dest: Europe, time: 227, proportions: [1]}
  - {sources: [EF], dest: Europe, time: 225, proportions: [0.8125]}
  - {sources: [Steppe], dest: Europe, time: 156, proportions: [0.36]}
