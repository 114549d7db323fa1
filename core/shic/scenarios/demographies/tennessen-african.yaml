description: >-
  The African history of Tennessen et al. (2012), in the steps of Schrider & Kern (2016), Table S1.
time_units: generations
demes:
  - name: population
    epochs:
      - {end_time: 206.684091, start_size: 14474}
      - {end_time: 200, start_size: 16144.5}
      - {end_time: 190, start_size: 19010.4}
      - {end_time: 180, start_size: 22385}
      - {end_time: 170, start_size: 26358.8}
      - {end_time: 160, start_size: 31037.9}
      - {end_time: 150, start_size: 36547.6}
      - {end_time: 140, start_size: 43035.4}
      - {end_time: 130, start_size: 50675}
      - {end_time: 120, start_size: 59670.6}
      - {end_time: 110, start_size: 70263.2}
      - {end_time: 100, start_size: 82736}
      - {end_time: 90, start_size: 97423.1}
      - {end_time: 80, start_size: 114717.3}
      - {end_time: 70, start_size: 135081.6}
      - {end_time: 60, start_size: 159060.8}
      - {end_time: 50, start_size: 187296.8}
      - {end_time: 40, start_size: 220545.1}
      - {end_time: 30, start_size: 259695.6}
      - {end_time: 20, start_size: 305795.9}
      - {end_time: 10, start_size: 360079.8}
      - {end_time: 0, start_size: 424000}
