"""Reasons to give up on one region, and go on with the others."""

from shic import ShicError


class Unusable(ShicError):
    """A region that cannot support an estimate. Other regions of the same run may."""


class Empty(Unusable):
    """A region that the input does not cover."""
