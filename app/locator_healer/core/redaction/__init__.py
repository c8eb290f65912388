"""Decides which values are secrets, and masks them."""

from locator_healer.core.redaction.redactor import MASK, Redactor

__all__ = ["MASK", "Redactor"]
