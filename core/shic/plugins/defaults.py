"""The components used where a user names none. Nothing else in the core names one."""

DEFAULTS = {
    "simulator": "builtin",
    "method": "default",
    "statistics_from": "shic",
    "fst": "hudsonFst",
}
