"""How a student's code is called and checked. Each folder is one way, with a `reading` and a `contract`."""
