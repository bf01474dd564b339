"""Bulk downloads from Canvas, Moodle, Blackboard, Brightspace and Gradescope, read one hand-in at a time."""
