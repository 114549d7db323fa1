# The settings of this scan. Edit them, then: shic run experiment.yaml -o FOLDER
seed: 1
simulation:
  window: 110000
  subwindows: 11
  chromosomes: 12
  demography:
  - time_units: generations
    generation_time: 1
    metadata: {nominal_size: 1}
    demes:
    - name: population
      epochs:
      - {end_time: 50050.0, start_size: 7810.0}
      - {end_time: 31590.0, start_size: 8019.0}
      - {end_time: 19940.0, start_size: 8725.0}
      - {end_time: 12590.0, start_size: 10160.0}
      - {end_time: 7945.0, start_size: 11440.0}
      - {end_time: 5015.0, start_size: 11880.0}
      - {end_time: 3165.0, start_size: 11700.0}
      - {end_time: 1998.0, start_size: 11350.0}
      - {end_time: 1261.0, start_size: 11160.0}
      - {end_time: 796.1, start_size: 11160.0}
      - {end_time: 502.5, start_size: 11280.0}
      - {end_time: 317.2, start_size: 11440.0}
      - {end_time: 200.2, start_size: 11580.0}
      - {end_time: 0.0, start_size: 11690.0}
  - time_units: generations
    generation_time: 1
    metadata: {nominal_size: 1}
    demes:
    - name: population
      epochs:
      - {end_time: 39860.0, start_size: 6679.0}
      - {end_time: 25160.0, start_size: 7035.0}
      - {end_time: 15880.0, start_size: 8402.0}
      - {end_time: 10020.0, start_size: 12270.0}
      - {end_time: 6328.0, start_size: 13620.0}
      - {end_time: 3994.0, start_size: 13740.0}
      - {end_time: 2521.0, start_size: 13170.0}
      - {end_time: 1591.0, start_size: 12540.0}
      - {end_time: 1004.0, start_size: 12150.0}
      - {end_time: 634.0, start_size: 12010.0}
      - {end_time: 400.2, start_size: 12010.0}
      - {end_time: 252.6, start_size: 12070.0}
      - {end_time: 159.5, start_size: 12130.0}
      - {end_time: 0.0, start_size: 12190.0}
  - time_units: generations
    generation_time: 1
    metadata: {nominal_size: 1}
    demes:
    - name: population
      epochs:
      - {end_time: 41680.0, start_size: 7631.0}
      - {end_time: 26310.0, start_size: 8103.0}
      - {end_time: 16610.0, start_size: 9608.0}
      - {end_time: 10480.0, start_size: 11740.0}
      - {end_time: 6616.0, start_size: 12660.0}
      - {end_time: 4176.0, start_size: 12410.0}
      - {end_time: 2636.0, start_size: 11390.0}
      - {end_time: 1664.0, start_size: 10220.0}
      - {end_time: 1050.0, start_size: 9344.0}
      - {end_time: 662.9, start_size: 8782.0}
      - {end_time: 418.4, start_size: 8447.0}
      - {end_time: 264.1, start_size: 8251.0}
      - {end_time: 166.7, start_size: 8138.0}
      - {end_time: 0.0, start_size: 8071.0}
  - time_units: generations
    generation_time: 1
    metadata: {nominal_size: 1}
    demes:
    - name: population
      epochs:
      - {end_time: 43850.0, start_size: 6370.0}
      - {end_time: 27680.0, start_size: 6624.0}
      - {end_time: 17470.0, start_size: 7670.0}
      - {end_time: 11030.0, start_size: 12840.0}
      - {end_time: 6961.0, start_size: 13730.0}
      - {end_time: 4394.0, start_size: 13540.0}
      - {end_time: 2773.0, start_size: 12960.0}
      - {end_time: 1750.0, start_size: 12510.0}
      - {end_time: 1105.0, start_size: 12310.0}
      - {end_time: 697.4, start_size: 12270.0}
      - {end_time: 440.2, start_size: 12300.0}
      - {end_time: 277.9, start_size: 12360.0}
      - {end_time: 175.4, start_size: 12410.0}
      - {end_time: 0.0, start_size: 12450.0}
  - time_units: generations
    generation_time: 1
    metadata: {nominal_size: 1}
    demes:
    - name: population
      epochs:
      - {end_time: 45670.0, start_size: 6710.0}
      - {end_time: 28830.0, start_size: 6910.0}
      - {end_time: 18200.0, start_size: 7685.0}
      - {end_time: 11490.0, start_size: 10260.0}
      - {end_time: 7250.0, start_size: 12410.0}
      - {end_time: 4576.0, start_size: 13430.0}
      - {end_time: 2889.0, start_size: 13890.0}
      - {end_time: 1823.0, start_size: 14260.0}
      - {end_time: 1151.0, start_size: 14740.0}
      - {end_time: 726.4, start_size: 15290.0}
      - {end_time: 458.5, start_size: 15810.0}
      - {end_time: 289.4, start_size: 16230.0}
      - {end_time: 182.7, start_size: 16550.0}
      - {end_time: 0.0, start_size: 16770.0}
  - time_units: generations
    generation_time: 1
    metadata: {nominal_size: 1}
    demes:
    - name: population
      epochs:
      - {end_time: 48770.0, start_size: 2949.0}
      - {end_time: 30780.0, start_size: 2960.0}
      - {end_time: 19430.0, start_size: 27320.0}
      - {end_time: 12260.0, start_size: 28310.0}
      - {end_time: 7741.0, start_size: 28550.0}
      - {end_time: 4886.0, start_size: 28020.0}
      - {end_time: 3084.0, start_size: 26930.0}
      - {end_time: 1947.0, start_size: 4649.0}
      - {end_time: 1229.0, start_size: 4232.0}
      - {end_time: 775.6, start_size: 3863.0}
      - {end_time: 489.6, start_size: 3622.0}
      - {end_time: 309.0, start_size: 3490.0}
      - {end_time: 195.1, start_size: 3429.0}
      - {end_time: 0.0, start_size: 3407.0}
  - time_units: generations
    generation_time: 1
    metadata: {nominal_size: 1}
    demes:
    - name: population
      epochs:
      - {end_time: 50060.0, start_size: 8566.0}
      - {end_time: 31600.0, start_size: 8842.0}
      - {end_time: 19940.0, start_size: 9665.0}
      - {end_time: 12590.0, start_size: 11030.0}
      - {end_time: 7947.0, start_size: 11980.0}
      - {end_time: 5016.0, start_size: 11960.0}
      - {end_time: 3166.0, start_size: 11040.0}
      - {end_time: 1998.0, start_size: 9624.0}
      - {end_time: 1261.0, start_size: 8436.0}
      - {end_time: 796.2, start_size: 7694.0}
      - {end_time: 502.6, start_size: 7284.0}
      - {end_time: 317.2, start_size: 7075.0}
      - {end_time: 200.2, start_size: 6974.0}
      - {end_time: 0.0, start_size: 6928.0}
  - time_units: generations
    generation_time: 1
    metadata: {nominal_size: 1}
    demes:
    - name: population
      epochs:
      - {end_time: 53210.0, start_size: 5881.0}
      - {end_time: 33590.0, start_size: 5945.0}
      - {end_time: 21200.0, start_size: 6300.0}
      - {end_time: 13380.0, start_size: 7549.0}
      - {end_time: 8446.0, start_size: 16670.0}
      - {end_time: 5331.0, start_size: 17330.0}
      - {end_time: 3365.0, start_size: 17020.0}
      - {end_time: 2124.0, start_size: 16390.0}
      - {end_time: 1341.0, start_size: 15870.0}
      - {end_time: 846.3, start_size: 15590.0}
      - {end_time: 534.2, start_size: 15470.0}
      - {end_time: 337.2, start_size: 15430.0}
      - {end_time: 212.8, start_size: 15430.0}
      - {end_time: 0.0, start_size: 15440.0}
  - time_units: generations
    generation_time: 1
    metadata: {nominal_size: 1}
    demes:
    - name: population
      epochs:
      - {end_time: 54980.0, start_size: 6351.0}
      - {end_time: 34700.0, start_size: 6449.0}
      - {end_time: 21900.0, start_size: 6966.0}
      - {end_time: 13830.0, start_size: 9501.0}
      - {end_time: 8727.0, start_size: 13010.0}
      - {end_time: 5508.0, start_size: 14110.0}
      - {end_time: 3477.0, start_size: 14120.0}
      - {end_time: 2195.0, start_size: 13600.0}
      - {end_time: 1385.0, start_size: 13030.0}
      - {end_time: 874.4, start_size: 12640.0}
      - {end_time: 551.9, start_size: 12410.0}
      - {end_time: 348.4, start_size: 12290.0}
      - {end_time: 219.9, start_size: 12230.0}
      - {end_time: 0.0, start_size: 12210.0}
  - time_units: generations
    generation_time: 1
    metadata: {nominal_size: 1}
    demes:
    - name: population
      epochs:
      - {end_time: 57470.0, start_size: 7609.0}
      - {end_time: 36280.0, start_size: 7786.0}
      - {end_time: 22900.0, start_size: 8544.0}
      - {end_time: 14450.0, start_size: 10430.0}
      - {end_time: 9123.0, start_size: 11650.0}
      - {end_time: 5759.0, start_size: 11710.0}
      - {end_time: 3635.0, start_size: 11040.0}
      - {end_time: 2294.0, start_size: 10400.0}
      - {end_time: 1448.0, start_size: 10190.0}
      - {end_time: 914.1, start_size: 10360.0}
      - {end_time: 577.0, start_size: 10740.0}
      - {end_time: 364.2, start_size: 11150.0}
      - {end_time: 229.9, start_size: 11500.0}
      - {end_time: 0.0, start_size: 11770.0}
  - time_units: generations
    generation_time: 1
    metadata: {nominal_size: 1}
    demes:
    - name: population
      epochs:
      - {end_time: 60160.0, start_size: 8773.0}
      - {end_time: 37970.0, start_size: 8920.0}
      - {end_time: 23970.0, start_size: 9438.0}
      - {end_time: 15130.0, start_size: 10430.0}
      - {end_time: 9550.0, start_size: 11260.0}
      - {end_time: 6028.0, start_size: 11320.0}
      - {end_time: 3805.0, start_size: 10630.0}
      - {end_time: 2402.0, start_size: 9670.0}
      - {end_time: 1516.0, start_size: 8995.0}
      - {end_time: 956.9, start_size: 8689.0}
      - {end_time: 604.0, start_size: 8636.0}
      - {end_time: 381.3, start_size: 8709.0}
      - {end_time: 240.6, start_size: 8817.0}
      - {end_time: 0.0, start_size: 8918.0}
  - time_units: generations
    generation_time: 1
    metadata: {nominal_size: 1}
    demes:
    - name: population
      epochs:
      - {end_time: 63040.0, start_size: 6532.0}
      - {end_time: 39790.0, start_size: 6580.0}
      - {end_time: 25120.0, start_size: 6873.0}
      - {end_time: 15850.0, start_size: 7906.0}
      - {end_time: 10010.0, start_size: 10600.0}
      - {end_time: 6317.0, start_size: 12450.0}
      - {end_time: 3987.0, start_size: 13950.0}
      - {end_time: 2517.0, start_size: 15530.0}
      - {end_time: 1589.0, start_size: 17090.0}
      - {end_time: 1003.0, start_size: 18440.0}
      - {end_time: 632.9, start_size: 19470.0}
      - {end_time: 399.5, start_size: 20220.0}
      - {end_time: 252.2, start_size: 20740.0}
      - {end_time: 0.0, start_size: 21080.0}
  deme: null
  selected_demes: []
  mutation_rate:
    log_uniform: [2.693e-08, 3.689e-08]
  recombination_rate:
    log_uniform: [6.541e-09, 3.087e-08]
  selection_coefficient:
    log_uniform: [0.0013, 0.077]
  fixation_time:
    uniform: [0.0, 2000.0]
  start_frequency:
    uniform: [0.05, 0.2]
  final_frequency:
    uniform: [0.5, 0.99]
  ongoing_share: 0.33
  centred: false
  imperfections:
    ploidies: [2, 2, 2, 2, 2, 2]
    phased: true
    pseudo_haploid: false
    polarised: true
    missing_rate: 0.0
    mispolarised: 0.0241
    inbreeding: 0.0
    min_frequency: 0.0
    rare_kept: []
    mutation_variation: 0.0
    mutation_smoothness: 0.5
    recombination_variation: 0.0
    background_selection: 0.38
    longest_gap: 27465
  simulator: builtin
methods:
- name: default
  classifier: {name: default, networks: 1, passes: 8}
  statistics: [pi, thetaW, thetaH, HapCount, H1, H12, H2/H1, ZnS, Omega, fineAccessible,
    fineFoldedSFS, fineHighSFS, fineHaplotypes]
  classes:
  - hard
  - linkedHard
  - {name: soft, recurrent_mutation_rate: null}
  - {name: linkedSoft, recurrent_mutation_rate: null}
  - neutral
  replicates: 12
scan: {vcf: genome.vcf.gz, null_replicates: 100}
