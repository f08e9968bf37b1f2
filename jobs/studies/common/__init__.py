"""What the worked studies share: finding Python and the programs, running them, and writing the results."""
