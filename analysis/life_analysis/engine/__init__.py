"""The Simulation class, and the ctypes binding through which it calls the C library liblife."""
