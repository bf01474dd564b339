"""What only the TA may see."""
