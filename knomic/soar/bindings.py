"""Soar's Python bindings. Their import warns, and crashes the process if warnings are errors."""

import warnings

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    import soar_sml as sml

__all__ = ["sml"]
