"""`concretize diversity` as a function."""

from typing import Unpack

from concretize.analysis.diversity.spread import POINTS, Point, principal_plane, set_measures, unit
from concretize.analysis.diversity.text_sets import Sources, read_sets
from concretize.analysis.options import DiversityOptions
from concretize.api.report import Report, write_report
from concretize.core.files import PathLike
from concretize.core.options import checked, documents
from concretize.core.records import write_records
from concretize.core.runs import Manifest, ModelUse
from concretize.core.seeds import Rng
from concretize.models.local import weights
from concretize.runs.folder import RunFolder


@documents(DiversityOptions)
def diversity(sets: Sources, *, output: PathLike, **options: Unpack[DiversityOptions]) -> Report:
    """Embed sets of texts, draw their principal components, and measure how varied each set is.

    Args:
        sets: Files or folders of templates, pairs or any texts; or a mapping from a set's name to its texts.
        output: The run folder, which gets points.jsonl and the report.
        {options}

    Raises:
        InputError: For bad input.
        ModelError: When the model cannot be loaded.
    """
    options = checked(DiversityOptions, options, "diversity")
    source, n, seed = options["model"].removeprefix("hf/"), options["n"], options["seed"]
    weights.check(source)
    whole = read_sets(sets)
    drawn = {name: _sample(len(texts), n, seed) for name, texts in whole.items()}
    chosen = {name: [whole[name][index] for index in indices] for name, indices in drawn.items()}

    from concretize.analysis.diversity.embeddings import embed

    with RunFolder(output, "diversity") as folder:
        vectors, embedding = embed(
            source, [text for texts in chosen.values() for text in texts], options["embedding"]
        )
        plane, variance = principal_plane(unit(vectors))
        places = [(name, index) for name, indices in drawn.items() for index in indices]
        points = (Point(set=name, index=i, x=x, y=y) for (name, i), (x, y) in zip(places, plane, strict=True))
        details = {"embedding": embedding, "variance": variance, **set_measures(chosen, vectors, seed)}
        write_records(folder / POINTS, points)
        folder.save(Manifest(kind="diversity", models=[ModelUse(name=f"hf/{source}")], details=details))
        return write_report(folder.path)


def _sample(size: int, n: int, seed: int) -> list[int]:
    return sorted(Rng("diversity", seed).sample(range(size), min(n, size)))
