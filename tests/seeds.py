"""How many seeds the randomised tests try. MINIGDS_THOROUGH=10 tries ten times as many."""

import os


def seeds(count):
    return range(int(count * float(os.environ.get("MINIGDS_THOROUGH", "1"))))
