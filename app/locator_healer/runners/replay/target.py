"""The preview on which a replay may act, and its session."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from locator_healer.browser.proxy import NetworkPolicy
from locator_healer.core.redaction.candidates import find_secrets


@dataclass(frozen=True, slots=True)
class PreviewSession:
    """Credentials that are sent only to the origin of the preview."""

    cookies: Mapping[str, str] = field(default_factory=dict, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    local_storage: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def secrets(self) -> tuple[str, ...]:
        tokens = (value.rpartition(" ")[2] for value in self.headers.values())
        cookies = (("cookie", name, value) for name, value in self.cookies.items())
        return (*tokens, *find_secrets([*cookies, ("variable", "", dict(self.local_storage))]))

    @property
    def is_authenticated(self) -> bool:
        return bool(self.cookies or self.headers or self.local_storage)


@dataclass(frozen=True, slots=True)
class ReplayTarget:
    url: str
    network_policy: NetworkPolicy
    session: PreviewSession = PreviewSession()
