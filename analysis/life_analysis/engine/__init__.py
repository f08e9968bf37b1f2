"""The binding to liblife, and the Simulation class on top of it."""
