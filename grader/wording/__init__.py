"""Small parts of the sentences that users read."""
