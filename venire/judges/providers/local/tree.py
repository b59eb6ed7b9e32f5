"""Several texts in one pass of the network, with what they begin with read only once.

Their tokens form a tree. Each token is masked so that it sees only its own branch, and has the
position that it would have alone. So nothing is padded, and no text affects another.
"""

import copy
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import torch

from venire.judges.providers.local.attention import blocks_of
from venire.judges.providers.local.state import State, Tokens, forward


class Place(NamedTuple):
    """One position of a prompt: a token, or a part of an image."""

    token: int
    image: bytes = b""
    part: int = 0


Places = tuple[Place, ...]
# The nodes of one text, in order. A node is a number, and is higher than those before it.
Path = list[int]


class Tree:
    """The nodes that are to be read next. They are numbered after those that have been read."""

    def __init__(self, already_read: int = 0) -> None:
        self.already_read = already_read
        self.places: list[Place] = []
        self.positions: list[int] = []
        self._nodes: dict[tuple[int, Place], int] = {}  # by parent and place
        self._paths: list[tuple[Path, int]] = []  # each with the count of nodes that it added

    def add(self, places: Iterable[Place], after: Sequence[int] = ()) -> Path:
        """Adds the places that follow the path `after`, and returns the whole path."""
        path, before = [*after], len(self.places)
        for place in places:
            unused = self.already_read + len(self.places)
            node = self._nodes.setdefault((path[-1] if path else -1, place), unused)
            if node == unused:
                self.places.append(place)
                self.positions.append(len(path))
            path.append(node)
        if added := len(self.places) - before:
            self._paths.append((path, added))
        return path

    def layout(self, network: Any) -> dict[str, Any]:
        """Returns the network's arguments that keep the branches apart."""
        shape = (len(self.places), self.already_read + len(self.places))
        sees = torch.zeros(shape, dtype=torch.bool)
        for path, added in self._paths:
            nodes = torch.tensor(path)
            own = nodes[-added:, None]
            sees[own - self.already_read, nodes] = nodes <= own
        mask = torch.zeros(shape, dtype=network.dtype, device=network.device)
        mask.masked_fill_(~sees.to(network.device), torch.finfo(network.dtype).min)
        positions = torch.tensor([self.positions], device=network.device)
        return {"attention_mask": mask[None, None], "position_ids": positions}


class Batch:
    """Texts that continue one state. When one needs a prediction, all that are wanted are made."""

    def __init__(self, start: State, embed: Callable[[Sequence[Place]], Any]) -> None:
        self._network, self._cache, self._embed = start.network, copy.deepcopy(start.cache), embed
        self._start, self._tree = range(start.length), Tree(start.length)
        self._wanted: list[tuple[Branch, Tokens, int]] = []

    def branch(self, places: Sequence[Place], after: Sequence[int] | None = None) -> "Branch":
        """Adds a text that follows the start, or else the path `after`."""
        branch = Branch(self, self._tree.add(places, self._start if after is None else after))
        self.want(branch, ())
        return branch

    def want(self, branch: "Branch", tokens: Tokens) -> None:
        """Has the next pass predict what follows these tokens on that branch."""
        self._wanted.append((branch, tokens, self._tree.add(map(Place, tokens), branch.path)[-1]))

    def read(self) -> None:
        tree, kept = self._tree, sorted({node for _, _, node in self._wanted})
        inputs = tree.layout(self._network) | {"inputs_embeds": self._embed(tree.places)}
        inputs["blocks"] = blocks_of(inputs["attention_mask"])
        rows = torch.tensor(kept, device=self._network.device) - tree.already_read
        self._cache, predictions = forward(self._network, self._cache, inputs, rows)
        of_node = dict(zip(kept, predictions, strict=True))
        for branch, tokens, node in self._wanted:
            branch.predictions[tokens] = of_node[node]
        self._tree, self._wanted = Tree(tree.already_read + len(tree.places)), []


class Branch:
    """One text of a batch. It answers as a `State` does."""

    def __init__(self, batch: Batch, path: Path) -> None:
        self._batch, self.path, self.length = batch, path, len(path)
        self.predictions: dict[Tokens, Any] = {}

    def after(self, tokens: Tokens = ()) -> Any:
        """Returns the probability of every token, once these have followed."""
        if tokens not in self.predictions:
            if tokens:
                self._batch.want(self, tokens)
            self._batch.read()
        return self.predictions[tokens]

    def advance(self, token: int) -> "Branch":
        return self._batch.branch([Place(token)], self.path)
