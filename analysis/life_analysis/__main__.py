"""Runs the life-analysis command for `python -m life_analysis`."""

import sys

from .cli.main import main

sys.exit(main())
