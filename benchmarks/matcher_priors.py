"""The prior weights of the two models, derived from `Feature.prior`.

Fitting starts from the priors, is regularized toward them, and keeps each sign and at least a quarter of each
magnitude. A feature that the data does not exercise, such as the application's diff, keeps its prior.
"""

from locator_healer.matching.features import Feature

INTERCEPT_WITH_BASELINE = -6.5
# The baseline repeats most of the locator's evidence, so the model with a baseline halves those priors, except these.
INDEPENDENT_OF_BASELINE = {
    Feature.MATCHES_AMBIGUOUS_LOCATOR,
    Feature.IN_SCOPE,
    Feature.IN_DIALOG,
    Feature.IN_ACTIVE_FORM,
    Feature.OUT_OF_SCOPE,
    Feature.GENERIC_LABEL_OUT_OF_SCOPE,
    Feature.SCOPE_TEXT_MISSING,
    Feature.DEFINITION_WORDS_DECISIVE,
    Feature.TITLE_WORDS_DECISIVE,
    Feature.NOT_INTERACTIVE,
    Feature.BEHIND_DIALOG,
    Feature.RENAMED_IN_DIFF,
    Feature.REMOVED_IN_DIFF,
}


def get_prior_with_baseline(feature):
    if feature is Feature.INTERCEPT:
        return INTERCEPT_WITH_BASELINE
    return feature.prior if feature.requires_baseline or feature in INDEPENDENT_OF_BASELINE else feature.prior / 2


PRIORS = {
    "without_baseline": {feature: feature.prior for feature in Feature if not feature.requires_baseline},
    "with_baseline": {feature: get_prior_with_baseline(feature) for feature in Feature},
}
