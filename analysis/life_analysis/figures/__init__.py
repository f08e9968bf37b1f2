"""Figures and the report. They use no pyplot, so they need no display and leave a notebook's state alone."""
