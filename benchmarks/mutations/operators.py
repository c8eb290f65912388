"""Seeded mutations of a page, as steps for mutable_page.js. They are independent of the locator and the lexicon."""

from benchmarks.mutations.mutable_page import FIELD_TAGS, get_label, split_words


def _parse_pairs(pairs):
    return dict(pair.replace("_", " ").split(":") for pair in pairs.split())


SYNONYMS = _parse_pairs(
    "add:new delete:remove remove:delete search:find find:search save:store edit:modify change:edit choose:pick "
    "view:open start:launch stop:halt reset:clear close:dismiss cancel:dismiss download:export insert:add "
    "number:count users:clients user:account password:passphrase statistics:stats image:picture link:hyperlink "
    "url:address title:heading text:caption host:server failures:errors exceptions:errors advanced:more "
    "options:settings history:log groups:teams color:colour align:alignment source:html code:markup go:run "
    "average:avg requests:reqs current:present name:label home:start help:support tools:utilities table:grid"
)
DIFFERENT_ACTIONS = _parse_pairs(
    "add:remove delete:archive remove:restore save:discard edit:delete change:delete choose:remove view:hide "
    "start:stop stop:restart reset:export close:submit cancel:confirm download:upload insert:delete undo:revert_all "
    "redo:repeat csv:pdf left:top right:bottom center:justify next:last previous:first in:up out:off all:selected "
    "min:mode max:total first:middle last:middle bold:blink italic:outline find:count replace:highlight search:sort "
    "active:locked yes:maybe password:pin username:nickname email:postal background:border failures:retries "
    "users:workers books:loans font:icon bullet:task numbered:task"
)
NOUNS = "invoice comment schedule template webhook region theme reminder contact budget license archive badge"
UNRELATED_LABELS = (
    "Invite people|Upgrade plan|Print labels|Contact sales|Keyboard shortcuts|What's new|Referral code|Time zone|"
    "Manage billing|Report a problem|Subscribe|Translate|Department|Share|Duplicate|Favourites"
)
KEY_ATTRIBUTES = ("id", "name", "data-testid", "data-sortkey", "data-mce-name")
REWORDING_TEMPLATES = (
    "{}…",
    "{}:",
    "{} now",
    "{} ›",
    "+ {}",
    "{} (2)",
    "{} (optional)",
    "Please {}",
    "{} here",
    "{} *",
    "My {}",
)


def _generate_hash(rng):
    return f"{rng.choice('abcdefgh')}{rng.randrange(10)}{rng.choice('kxqz')}{rng.randrange(10, 99)}{rng.choice('pwv')}"


def _to_camel_case(words):
    return words[0].lower() + "".join(word.capitalize() for word in words[1:])


def _choose_convention(rng):
    """Return a function from the words of an id or class to its new value, where None removes it."""
    affix = rng.choice(("app", "js", "ui", "v2", "main", "acme", "ds"))
    return rng.choice(
        (
            lambda words: _to_camel_case(words) if len(words) > 1 else f"{words[0]}El",
            lambda words: "__".join(words).lower() + "_",
            lambda words: "-".join([affix, *words]),
            lambda words: "-".join([*words, rng.choice(("btn", "control", "action", "field"))]),
            lambda words: "-".join(reversed(words)) + "-el",
            lambda words: "-".join(SYNONYMS.get(word.lower(), word) for word in words) + "-x",
            lambda words: "-".join(words[1:] or [affix, *words]),
            lambda words: "-".join(words[:-1] or [*words, affix]),
            lambda words: f"{affix.capitalize()}_{_to_camel_case(words)}__{_generate_hash(rng)}",
            lambda words: f"css-{_generate_hash(rng)}",
            lambda words: None,
        )
    )


def _generate_rename_steps(element, convert, names):
    for name in names:
        parts = [split_words(value) for value in element.attributes.get(name, "").split()]
        if any(parts):
            value = " ".join(filter(None, (convert(words) for words in parts if words)))
            yield ["attribute", element.ref, name, value or None]


def rename(rng, mutable_page, target):
    """Change the key attributes of `target`, and often those of its ancestors or of the whole page."""
    convert, names = _choose_convention(rng), [name for name in (*KEY_ATTRIBUTES, "class") if rng.random() < 0.75]
    all_controls = [element for element in mutable_page.elements[2:] if element.clickable or "id" in element.attributes]
    elements = rng.choice(([target], [target], [target, *mutable_page.get_ancestors(target)[:-2][:4]], all_controls))
    steps = [step for element in elements for step in _generate_rename_steps(element, convert, names)]
    for name in ("title", "placeholder"):
        if name in target.attributes and rng.random() < 0.6:
            steps.append(["attribute", target.ref, name, None])
            if not target.label and not target.text:
                steps.append(["attribute", target.ref, "aria-label", target.attributes[name]])
    return steps


def wrap(rng, mutable_page, target):
    """Wrap `target` in a new element. A link may become a button, or a button a link."""
    steps = [
        [
            "wrap",
            target.ref,
            rng.choice(("div", "span")),
            rng.choice(("tooltip-anchor", "flex", f"css-{_generate_hash(rng)}")),
        ]
    ]
    if target.role in ("link", "button") and "role" not in target.attributes and rng.random() < 0.7:
        steps.append(["retag", target.ref, "button" if target.tag == "a" else "a", target.ref])
    return steps


def move(rng, mutable_page, target):
    """Move `target` within its row or dialog, outside which it would be a different control."""
    ancestors = mutable_page.get_ancestors(target)
    limit = next(index for index, e in enumerate(ancestors) if e.tag == "tr" or e is mutable_page.root)
    return [["move", target.ref, rng.choice(ancestors[: limit + 1][:5]).ref, rng.random() < 0.5]]


def reword(rng, mutable_page, target):
    """Change the label of `target` to one with the same meaning."""
    old = get_label(target).rstrip(":")
    words = old.split()
    options = [rng.choice(REWORDING_TEMPLATES).format(old), old.upper() if rng.random() < 0.5 else old.title()]
    if (synonym_text := " ".join(SYNONYMS.get(word.lower(), word) for word in words)) != old:
        options += [synonym_text.capitalize()] * 3
    if len(words) > 1:
        options += [" ".join([*words[1:], words[0].lower()]), f"{words[0]} the {' '.join(words[1:])}"]
        same_prefix = [
            e for e in mutable_page.elements if e.clickable and get_label(e).startswith(" ".join(words[:-1]))
        ]
        if len(same_prefix) == 1 and not words[-1].isdigit():
            options += [" ".join(words[:-1])] * 2
    if target.tag in FIELD_TAGS and target.role != "button":
        options.append(f"Enter the {old.lower()}")
    return [["reword", target.ref, rng.choice(options)]] if target.clickable and old else []


def duplicate(rng, mutable_page, target):
    """Add a copy of `target`, or a control with a similar label, elsewhere on the page."""
    text = f"{get_label(target).rstrip(':')} {rng.choice(NOUNS.split())}" if rng.random() < 0.5 else ""
    region = rng.choice(("sidebar", "quick", "footer", "promo"))
    return [["duplicate", target.ref, mutable_page.root.ref, rng.random() < 0.5, region, text]]


def remove(rng, mutable_page, target):
    """Remove `target`, alone or with its row."""
    rows = [
        ancestor for ancestor in mutable_page.get_ancestors(target) if ancestor.tag == "tr" and ancestor.position > 1
    ]
    return [["remove", (rows[0] if rows and rng.random() < 0.5 else target).ref]]


def swap(rng, mutable_page, target):
    """Give `target` a related but different action. Its key attributes may stay unchanged."""
    words = get_label(target).rstrip(":").split()
    if not words or not target.clickable:
        return []
    index = next(
        (i for i, word in enumerate(words) if word.lower() in DIFFERENT_ACTIONS or word.isdigit()), len(words) - 1
    )
    old = words[index].lower()
    new = str(int(old) + 7) if old.isdigit() else DIFFERENT_ACTIONS.get(old) or rng.choice(NOUNS.split())
    text = " ".join([*words[:index], new, *words[index + 1 :]]).capitalize()
    return _generate_replacement_steps(target, text, keeps_keys=target.tag not in FIELD_TAGS and rng.random() < 0.4)


def replace(rng, mutable_page, target):
    """Replace `target` with an unrelated control of the same position and style."""
    return (
        _generate_replacement_steps(target, rng.choice(UNRELATED_LABELS.split("|")), keeps_keys=False)
        if get_label(target)
        else []
    )


def _generate_replacement_steps(target, text, keeps_keys):
    slug = "-".join(split_words(text)).lower()
    steps = [["reword", target.ref, text]]
    names = [name for name in (*(() if keeps_keys else KEY_ATTRIBUTES), "href") if name in target.attributes]
    return steps + [["attribute", target.ref, name, f"/{slug}/" if name == "href" else slug] for name in names]


REPAIRABLE_MUTATIONS = (rename, rename, rename, wrap, move, reword, reword, duplicate)
UNREPAIRABLE_MUTATIONS = (remove, remove, swap, swap, replace)
