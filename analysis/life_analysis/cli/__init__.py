"""The life-analysis command.

Matplotlib, SciPy and Pillow take long to import. So a command that needs one of them imports it inside its own
function, and the other commands start quickly.
"""
