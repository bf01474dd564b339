"""Chooses the reference's networks on validation days, and measures what else could have been done."""
