"""Mask the secrets in a fingerprint so that it still matches the page that it was taken from.

A long random token is replaced by a mask with a 32-bit digest, which is too short to reconstruct the token. When the
page shows a token with that digest, the token is restored in memory. Passwords and other guessable secrets get no
digest, because it would allow an offline dictionary attack.
"""

import hashlib
import re
from dataclasses import replace

from locator_healer.baseline.storage import Fingerprint
from locator_healer.core.observation import Element, Observation
from locator_healer.core.redaction import MASK, Redactor
from locator_healer.core.redaction.redactor import DIGEST_MASK
from locator_healer.core.redaction.shapes import find_credential_spans, is_opaque

MIN_DIGESTED_LENGTH = 20

_TOKEN_PATTERNS = tuple(re.compile(rf"{alphabet}{{{MIN_DIGESTED_LENGTH},}}") for alphabet in (r"[^\W_]", r"[\w-]"))
_KEYWORD_ATTRIBUTES = ("type", "role", "autocomplete")
"""A mask in `type="password"` would reveal that the password is `password`."""


def redact_fingerprint(fingerprint: Fingerprint, redactor: Redactor) -> Fingerprint:
    def restore_attributes(original: Element, redacted: Element) -> Element:
        attributes = {name: value for name, value in original.attributes.items() if name in _KEYWORD_ATTRIBUTES}
        if "class" in original.attributes:
            attributes["class"] = redactor.mask_known_secrets(original.attributes["class"])
        return replace(redacted, attributes=redacted.attributes | attributes)

    def redact_path_segment(segment: str) -> str:
        """Return `*` for a masked `segment` with a digit, as path comparison does for every segment with a digit."""
        masked = redactor.redact_text(segment)
        return "*" if masked != segment and re.search(r"\d", segment) else masked

    redacted = fingerprint.redact_texts(lambda text: redactor.redact_text(text, _create_mask) if text else text)
    return replace(
        redacted,
        element=restore_attributes(fingerprint.element, redacted.element),
        ancestors=tuple(map(restore_attributes, fingerprint.ancestors, redacted.ancestors, strict=True)),
        similar_elements=tuple(
            map(restore_attributes, fingerprint.similar_elements, redacted.similar_elements, strict=True)
        ),
        url_path=redactor.redact_text("/".join(map(redact_path_segment, fingerprint.url_path.split("/")))),
    )


def restore_tokens(fingerprint: Fingerprint, observation: Observation) -> Fingerprint:
    """Replace each mask in `fingerprint` whose token is in `observation`. The other masks stay."""
    if not DIGEST_MASK.search(repr(fingerprint)):
        return fingerprint
    texts = {
        text
        for element in observation.elements
        for text in (
            *(element.name, element.label, element.text, element.nearby_text, element.adjacent_label),
            *(element.row_text, element.section, element.icon, *element.attributes.values()),
        )
        if len(text) >= MIN_DIGESTED_LENGTH
    }
    tokens = {text[start:end] for text in texts for start, end in find_credential_spans(text)}
    tokens.update(token for text in texts for pattern in _TOKEN_PATTERNS for token in pattern.findall(text))
    token_by_mask = {_create_mask(token): token for token in tokens}
    return fingerprint.redact_texts(
        lambda text: DIGEST_MASK.sub(lambda mask: token_by_mask.get(mask[0], mask[0]), text)
    )


def _create_mask(secret: str) -> str:
    if len(secret) < MIN_DIGESTED_LENGTH or not is_opaque(secret):
        return MASK
    return f"{MASK}[{hashlib.sha256(secret.encode()).hexdigest()[:8]}]"
