"""A scripted role for the rewards that call models, and a template for them."""

COLOURS = """Colour, (red, green, blue) = EnumSort('Colour', ['red', 'green', 'blue'])
door, gate = Consts('door gate', Colour)
solver = Solver()
solver.add(door != gate)
solver.add(gate == red)"""


class Says:
    """A model that gives `replies` in turn, and keeps what it was asked."""

    def __init__(self, *replies):
        self.replies, self.asked = replies, []

    def __call__(self, prompts):
        self.asked += prompts
        return [self.replies[index % len(self.replies)] for index in range(len(prompts))]
