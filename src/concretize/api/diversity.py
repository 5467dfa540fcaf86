"""`concretize diversity` as a function."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from concretize.analysis.spread import POINTS, Point, Vectors, distinct_ngrams, principal_plane, spread, unit
from concretize.analysis.text_sets import Sources, read_sets
from concretize.analysis.words import words
from concretize.api.report import Report, write_report
from concretize.core.errors import InputError
from concretize.core.files import PathLike, locked
from concretize.core.records import write_records
from concretize.core.runs import LOCK, Manifest, ModelUse, earlier_manifest, write_manifest
from concretize.core.seeds import Rng
from concretize.models.local import weights


def diversity(
    sets: Sources,
    *,
    output: PathLike,
    model: str = "hf/sentence-transformers/all-MiniLM-L6-v2",
    embedding: str | None = None,
    n: int = 2000,
    seed: int = 0,
) -> Report:
    """Embed sets of texts, draw their principal components, and measure how varied each set is.

    Args:
        sets: Files or folders of templates, pairs or any texts; or a mapping from a set's name to its texts.
        output: The run folder, which gets points.jsonl and the report.
        model: `hf/REPO_OR_FOLDER`.
        embedding: `tokens`, the mean of the model's token embeddings, or `sentence`, the model's output. By
            default `sentence` for a sentence-embedding model and `tokens` for any other.
        n: The most texts to take from a set. A larger set is sampled.
        seed: Seeds that sample.

    Raises:
        InputError: For bad input.
        ModelError: When the model cannot be loaded.
    """
    run, source = Path(output), model.removeprefix("hf/")
    if embedding not in (None, "tokens", "sentence"):
        raise InputError(f"--embedding {embedding}: write tokens or sentence")
    if n < 2:
        raise InputError(f"-n {n}: a spread needs two texts; pass 2 or more")
    weights.check(source)
    whole = read_sets(sets)
    drawn = {name: _sample(len(texts), n, seed) for name, texts in whole.items()}
    chosen = {name: [whole[name][index] for index in indices] for name, indices in drawn.items()}

    from concretize.analysis.embeddings import embed

    with locked(run / LOCK, run):
        earlier_manifest(run, "diversity")
        vectors, embedding = embed(source, [text for texts in chosen.values() for text in texts], embedding)
        plane, variance = principal_plane(unit(vectors))
        places = [(name, index) for name, indices in drawn.items() for index in indices]
        points = (Point(set=name, index=i, x=x, y=y) for (name, i), (x, y) in zip(places, plane, strict=True))
        details = {"embedding": embedding, "variance": variance, **_figures(chosen, vectors, seed)}
        write_records(run / POINTS, points)
        write_manifest(
            run, Manifest(kind="diversity", models=[ModelUse(name=f"hf/{source}")], details=details)
        )
        return write_report(run)


def _sample(size: int, n: int, seed: int) -> list[int]:
    return sorted(Rng("diversity", seed).sample(range(size), min(n, size)))


def _figures(sets: Mapping[str, Sequence[str]], vectors: Vectors, seed: int) -> dict[str, Any]:
    lengths = {name: sum(len(words(text)) for text in texts) for name, texts in sets.items()}
    budget = min(filter(None, lengths.values()), default=0)
    own = np.split(vectors, np.cumsum([len(texts) for texts in sets.values()])[:-1])
    rows = [
        {
            "name": name,
            "texts": len(texts),
            "words": lengths[name],
            "spread": found.row() if (found := spread(embedded)) else None,
            "distinct": distinct_ngrams(texts, budget, seed),
            "distinct_in_all_words": distinct_ngrams(texts),
        }
        for (name, texts), embedded in zip(sets.items(), own, strict=True)
    ]
    return {"words_compared": budget, "sets": rows}
