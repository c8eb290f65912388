"""The thresholds that decide an outcome or a confidence band. A match score is a probability from 0 to 1."""

MIN_PLAUSIBLE_PROBABILITY = 0.2
"""Below this, the best candidate is rejected instead of being held."""
MIN_MATCH_SCORE = 0.5
"""Below this, a match is not used as a substitute and its edit is held as `low-confidence`."""
CLEAR_MATCH_SCORE = 0.7
UNAMBIGUOUS_MATCH_SCORE = 0.9
CERTAIN_MATCH_SCORE = 1.0
"""Reached only with `BASELINE_BONUS`."""
BASELINE_BONUS = 0.05
"""Added to the score of a match that has a baseline, when it is compared with an environment issue."""

# The minimum scores for performing an action on a substitute.
MIN_REMOTE_ACTION_SCORE = CLEAR_MATCH_SCORE
MIN_DESTRUCTIVE_ACTION_SCORE = 0.8

# Each cap keeps a score under one of the thresholds above.
COLLISION_SCORE_CAP = 0.3
HELD_SCORE_CAP = 0.45
DIFFERENT_PAGE_SCORE_CAP = 0.69
DESTRUCTIVE_SCORE_CAP = 0.75
UNCORROBORATED_SCORE_CAP = 0.89
FRAGILE_LOCATOR_SCORE_CAP = 0.89
