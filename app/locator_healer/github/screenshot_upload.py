"""Uploads the cropped, masked screenshots in a separate commit that no branch of the project contains."""

from collections.abc import Mapping
from itertools import islice

from locator_healer.github.client import GitHubClient
from locator_healer.github.commits import write_blob, write_commit, write_tree
from locator_healer.review.state import Proposal, get_screenshot_paths

MAX_SCREENSHOTS = 20  # each is a write, and GitHub allows 80 a minute
MAX_SCREENSHOT_BYTES = 1 << 20
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


def upload_screenshots(
    client: GitHubClient,
    previous: Proposal,
    proposal: Proposal,
    images: Mapping[str, bytes],
    blob_cache: dict[bytes, str],
) -> Proposal:
    """Upload new `images` and drop those no longer shown. `blob_cache` keeps uploaded blobs across retries."""
    paths_by_name = {
        name: path
        for entry in (*proposal.committed_entries, *proposal.held_entries)
        for name, path in get_screenshot_paths(entry).items()
    }
    blob_shas = {name: sha for name, sha in proposal.screenshots.items() if name in paths_by_name}
    new_images = ((name, images.get(path, b"")) for name, path in paths_by_name.items() if name not in blob_shas)
    valid_images = (
        (name, image)
        for name, image in new_images
        if image.startswith(_PNG_SIGNATURE) and len(image) <= MAX_SCREENSHOT_BYTES
    )
    for name, image in islice(valid_images, max(0, MAX_SCREENSHOTS - len(blob_shas))):
        blob_shas[name] = blob_cache[image] = blob_cache.get(image) or write_blob(client, image)
    if blob_shas == previous.screenshots:
        return proposal.copy_with(screenshots=blob_shas)
    entries = [{"path": name, "sha": sha} for name, sha in blob_shas.items()]
    commit = write_commit(client, "Screenshots [skip ci]", write_tree(client, entries), None) if entries else None
    return proposal.copy_with(screenshots=blob_shas, screenshots_commit=commit)
