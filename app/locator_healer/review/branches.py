"""The healer's branch and label names."""

HEAL_BRANCH_PREFIX = "locator-healer/"
APPROVAL_LABEL = "heal-approved"
ISSUE_LABEL = "locator-healer"


def get_heal_branch(source_branch: str) -> str:
    return HEAL_BRANCH_PREFIX + source_branch


def get_source_branch(branch: str) -> str | None:
    """Return the branch that the heal branch `branch` targets, or None if it is not a heal branch."""
    return branch.removeprefix(HEAL_BRANCH_PREFIX) if branch.startswith(HEAL_BRANCH_PREFIX) else None
