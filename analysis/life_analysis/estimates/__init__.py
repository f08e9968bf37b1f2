"""Turns the files of runs and studies into numbers with errors: tables, means over seeds, and fits."""
