"""A conformance kit for each kind of component. It works with any test runner, or none."""

from shic.testing.kit import check, check_plugin
from shic.testing.rules import ConformanceError

__all__ = ["ConformanceError", "check", "check_plugin"]
