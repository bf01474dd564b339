"""Which submission counts. docs/counting.md gives the rule."""
