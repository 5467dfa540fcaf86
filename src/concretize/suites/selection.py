"""Turns `--domain`, `-n`, `--shuffle` and `--shard` into the problems that run."""

from collections.abc import Iterable, Mapping, Sequence

from concretize.core.errors import InputError
from concretize.core.seeds import derive
from concretize.runs.shards import Shard
from concretize.suites.items import Item


def select_domains(
    asked: Sequence[str],
    known: Iterable[str],
    default: Iterable[str],
    aliases: Mapping[str, str] | None = None,
) -> list[str]:
    """The domains among `known` that `asked` names, in the order of `known`."""
    known = list(known)
    if not asked:
        return list(default)
    spellings = {_plain(name): name for name in known} | dict(aliases or {})
    for name in asked:
        if name != "all" and _plain(name) not in spellings:
            raise InputError(f"--domain {name}: is not on offer here; choose from {', '.join(known)} or all")
    wanted = {spellings.get(_plain(name)) for name in asked}
    return [name for name in known if name in wanted or "all" in asked]


def _plain(name: str) -> str:
    return name.lower().replace("-", "_").replace(" ", "_")


def select_problems(
    items: Iterable[Item], n: int | None, shuffle: int | None, shard: Shard | None
) -> set[tuple[str, str]]:
    """The domain and id of each domain's first `n` problems, in an order seeded by any `shuffle`.

    A larger `n` keeps the problems of a smaller one, and a shard keeps a problem's variants together.
    """
    ids: dict[str, dict[str, None]] = {}
    for item in items:
        ids.setdefault(item.domain, {})[item.id] = None
    chosen = [
        (domain, id)
        for domain, each in ids.items()
        for id in (list(each) if shuffle is None else sorted(each, key=lambda id: derive(shuffle, id)))[:n]
    ]
    if shard and shard.of > len(chosen):
        raise InputError(f"--shard: there are only {len(chosen)} problems for {shard.of} shards; use fewer")
    return set(shard.share(chosen) if shard else chosen)
