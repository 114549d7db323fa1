description: >-
  A constant size.
time_units: generations
demes:
  - name: population
    epochs:
      - {end_time: 0, start_size: 10000}
