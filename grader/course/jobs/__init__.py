"""The queue, and the workers that grade from it."""
