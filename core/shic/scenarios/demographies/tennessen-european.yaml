description: >-
  The European history of Tennessen et al. (2012), in the steps of Schrider & Kern (2016), Table S1.
time_units: generations
demes:
  - name: population
    epochs:
      - {end_time: 2040, start_size: 14470}
      - {end_time: 920, start_size: 1861}
      - {end_time: 905, start_size: 1080.5}
      - {end_time: 870, start_size: 1202.7}
      - {end_time: 835, start_size: 1338.7}
      - {end_time: 800, start_size: 1490.1}
      - {end_time: 765, start_size: 1658.6}
      - {end_time: 730, start_size: 1846.1}
      - {end_time: 695, start_size: 2054.9}
      - {end_time: 660, start_size: 2287.2}
      - {end_time: 625, start_size: 2545.9}
      - {end_time: 590, start_size: 2833.8}
      - {end_time: 555, start_size: 3154.2}
      - {end_time: 520, start_size: 3510.9}
      - {end_time: 485, start_size: 3907.9}
      - {end_time: 450, start_size: 4349.9}
      - {end_time: 415, start_size: 4841.7}
      - {end_time: 380, start_size: 5389.3}
      - {end_time: 345, start_size: 5998.7}
      - {end_time: 310, start_size: 6677}
      - {end_time: 275, start_size: 7432.1}
      - {end_time: 240, start_size: 8272.5}
      - {end_time: 205, start_size: 9208}
      - {end_time: 200, start_size: 10156.1}
      - {end_time: 190, start_size: 12355.4}
      - {end_time: 180, start_size: 15030.8}
      - {end_time: 170, start_size: 18285.6}
      - {end_time: 160, start_size: 22245.2}
      - {end_time: 150, start_size: 27062.3}
      - {end_time: 140, start_size: 32922.4}
      - {end_time: 130, start_size: 40051.4}
      - {end_time: 120, start_size: 48724.3}
      - {end_time: 110, start_size: 59275.1}
      - {end_time: 100, start_size: 72110.6}
      - {end_time: 90, start_size: 87725.6}
      - {end_time: 80, start_size: 106721.9}
      - {end_time: 70, start_size: 129831.6}
      - {end_time: 60, start_size: 157945.6}
      - {end_time: 50, start_size: 192147.5}
      - {end_time: 40, start_size: 233755.4}
      - {end_time: 30, start_size: 284373.3}
      - {end_time: 20, start_size: 345952}
      - {end_time: 10, start_size: 420865.1}
      - {end_time: 0, start_size: 512000}
