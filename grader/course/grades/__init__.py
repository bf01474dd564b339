"""From ranks and the TA's marks to grades."""
