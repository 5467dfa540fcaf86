"""The random streams of one story.

Each decision has a stream of its own, seeded by the code, the seed and the telling and never by the wordings.
So two styles tell a template in the same setting, with the same facts and sentences, and differ only where
their wordings do.
"""

from json.encoder import encode_basestring_ascii as quoted

from concretize.core.seeds import Rng, digest


class Streams:
    def __init__(self, code: str, seed: int, telling: int) -> None:
        self.key, self.telling = digest("narrator", code, seed), telling

    def __call__(self, decision: str) -> Rng:
        return Rng.from_json(f'["{self.key}",{self.telling},{quoted(decision)}]')

    def shared(self) -> Rng:
        """The stream that all tellings of the template have in common."""
        return Rng.from_json(f'["{self.key}"]')
