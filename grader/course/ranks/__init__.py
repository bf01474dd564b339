"""From stored scores to the two boards."""
