"""The components used where a user names none. Nothing else in the core names one."""

DEFAULTS = {
    "simulator": "builtin",
    "method": "default",
    "ranker": "default",
    "statistics_from": "shic",
    "fst": "hudsonFst",
}

# `shic stats` gives those of these for which there are enough references.
CONTRAST_STATISTICS = ("hudsonFst", "wcFst", "dxy", "PBS")
PER_SNP_STATISTICS = ("iHS", "nSL", "XP-EHH", "XP-nSL", "hudsonFst", "wcFst", "PBS")
