"""Reads and checks the files of runs and studies. Nothing here needs the engine."""
