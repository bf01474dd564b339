"""The reference hand-in, and the study behind it. The grader imports none of it."""
