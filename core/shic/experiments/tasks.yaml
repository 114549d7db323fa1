# The ready-made tasks, from Schrider & Kern (2016). A name is a class, or else a group of classes.
hard_vs_neutral: {positive: [hard], negative: [neutral]}
hard_vs_soft: {positive: [hard], negative: [soft]}
sweep_vs_neutral: {positive: [selected], negative: [neutral]}
sweep_vs_unselected: {positive: [selected], negative: [neutral, linked]}
all_classes: {}
