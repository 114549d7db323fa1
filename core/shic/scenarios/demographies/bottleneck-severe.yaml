description: >-
  The severe bottleneck of Schrider & Kern (2016): 0.029 of the size, from 0.0084 to 0.044 times 2N generations ago.
time_units: generations
demes:
  - name: population
    epochs:
      - {end_time: 880, start_size: 10000}
      - {end_time: 168, start_size: 290}
      - {end_time: 0, start_size: 10000}
