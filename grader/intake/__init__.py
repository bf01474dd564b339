"""Turns a zip into a student's code. Everything happens in memory, and none of the code runs."""
