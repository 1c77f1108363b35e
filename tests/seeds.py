"""How many seeds the randomised tests try. MINIGDS_THOROUGH=10 tries ten times as many."""

import math
import os


def seeds(count):
    return range(math.ceil(count * float(os.environ.get("MINIGDS_THOROUGH", "1"))))
