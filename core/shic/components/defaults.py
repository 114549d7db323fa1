"""The components used where a user names none. Nothing else in the core names one."""

DEFAULTS = {"simulator": "builtin", "method": "shic", "statistics_from": "shic"}
