"""A neural autoregressive density estimator (NADE) over tokens.

One hidden layer serves every field. Its input for a field is the sum of the embeddings of the tokens before
it, so the cost grows with the number of fields and not with its square. In a sequence, the sum starts with
the earlier events, and the layer can also point at a token: one that those had, or one near the previous.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from synth_gate.arrays import Floats, Ints
from synth_gate.space.kernel import kernel
from synth_gate.synthesis.codec.column import Field
from synth_gate.synthesis.tokens import Choose, Examples, Transitions

MOMENTUM, SCALE_MOMENTUM = 0.9, 0.99
BUMPS = 8
# With stronger inputs the network learns single rows before its epochs are over.
INPUT_GAIN = 0.3
# Moves of up to this many bins are learnt as moves, wherever they start.
REACH = 5
# So many bins down or up, then any other change, then no previous token.
MOVE = Field(2 * REACH + 3, 2 * REACH + 1)


class Penalty(NamedTuple):
    """What draws weights to zero: in proportion to their size (`decay`), and at a fixed pace (`threshold`).

    Adam's step is about the gradient's mean over its spread, so a weight whose step stays under the threshold
    stays at zero.
    """

    decay: float = 0.0
    threshold: float = 0.0


FREE = Penalty()


class Size(NamedTuple):
    """How much the network can hold."""

    units: int
    penalty: Penalty


class Weights:
    """An array that Adam trains, with a decoupled penalty."""

    def __init__(self, values: Floats, penalty: Penalty = FREE) -> None:
        self.values = np.array(values, np.float32, order="C")
        self._penalty = penalty
        self._mean, self._square = np.zeros((2, self.values.size), np.float32)
        self._steps = 0

    def descend(self, gradient: Floats, rate: float) -> None:
        self._steps += 1
        unbiased = (1 - SCALE_MOMENTUM**self._steps) ** 0.5 / (1 - MOMENTUM**self._steps)
        kept, pull = max(0.0, 1 - rate * self._penalty.decay), rate * self._penalty.threshold
        _adam(self.values.ravel(), self._mean, self._square, gradient.ravel(), kept, rate * unbiased, pull)


@kernel
def _adam(
    values: Floats, mean: Floats, square: Floats, gradient: Floats, kept: float, rate: float, pull: float
) -> None:
    """One step in one pass. A share of each value is `kept`, and it then moves by `pull` towards zero."""
    for at in range(len(values)):
        mean[at] += np.float32(1 - MOMENTUM) * (gradient[at] - mean[at])
        square[at] += np.float32(1 - SCALE_MOMENTUM) * (gradient[at] * gradient[at] - square[at])
        step = np.float32(rate) * mean[at] / (np.sqrt(square[at]) + np.float32(1e-6))
        value = values[at] * np.float32(kept) - step
        values[at] = value - min(max(value, np.float32(-pull)), np.float32(pull))


class InputLayer:
    """What one field's tokens add to the hidden layer."""

    def __init__(self, tokens: Ints, field: Field, size: Size, rng: np.random.Generator) -> None:
        self.features = _features(field)
        self.shares = np.bincount(tokens, minlength=field.size) / len(tokens)
        # Centred, the usual token adds almost nothing, so hundreds of sparse fields cannot swamp the sum.
        self._inputs = (self.features - self.shares.astype(np.float32) @ self.features) * INPUT_GAIN
        self._embedding = Weights(rng.normal(0, 0.1, (self.features.shape[1], size.units)), size.penalty)

    def read(self, tokens: Ints) -> Floats:
        """Rows × features. Of several events' tokens, it is the mean over those that are not absent."""
        if tokens.ndim == 1:
            return self._inputs[tokens]
        size, rows = len(self._inputs), tokens.shape[1]
        counts = np.bincount((np.arange(rows) * size + tokens).ravel(), minlength=rows * size)
        there = counts.reshape(rows, size)[:, :-1].astype(np.float32)
        mean: Floats = there @ self._inputs[:-1] / np.maximum(there.sum(axis=1, keepdims=True), 1)
        return mean

    def embed(self, read: Floats) -> Floats:
        return read @ self._embedding.values

    def descend(self, read: Floats, gradient: Floats, rate: float) -> None:
        self._embedding.descend(read.T @ gradient, rate)


class OutputLayer:
    """How the hidden layer predicts one field."""

    def __init__(self, examples: Examples, field: int, own: InputLayer, size: Size) -> None:
        self._features = own.features
        # Where the field's tokens in the earlier events are.
        self._history = examples.earlier(0) + field + examples.drawn * np.arange(examples.history)
        self._readout = Weights(np.zeros((own.features.shape[1], size.units)), size.penalty)
        # Untrained, the network draws each field on its own: in the real shares, or by the real transitions.
        self._bias = Weights(
            np.zeros((len(own.shares), 1)) if examples.history else np.log(own.shares + 1e-12)[:, None]
        )
        if examples.history:
            self._transitions = Transitions(examples, field)
            self._prior = np.log(self._transitions.odds).astype(np.float32)
            self._near = _near_tokens(examples.fields[examples.given + field])
            self._earlier = np.tri(examples.history, k=-1, dtype=np.bool_)[:, :, None]
            pointers = 2 * examples.history + len(self._near)
            self._pointing = Weights(np.zeros((pointers, size.units)), size.penalty)
            self._pointing_bias = Weights(np.zeros((pointers, 1)))

    def probabilities(self, hidden: Floats, given: Ints) -> Floats:
        """Tokens × rows."""
        logits = self._features @ (self._readout.values @ hidden.T) + self._bias.values
        if len(self._history):
            self._targets = self._point(given[self._history])
            strengths = self._pointing.values @ hidden.T + self._pointing_bias.values
            added = np.bincount(self._targets.ravel(), strengths.ravel(), logits.size + len(hidden))
            logits += added[: logits.size].reshape(logits.shape).astype(np.float32)
            logits += self._prior.take(self._transitions.cases(given), axis=1)
        # The floor keeps clear of subnormal floats, which are slow.
        odds: Floats = np.exp(np.maximum(logits - logits.max(axis=0), -30))
        odds /= odds.sum(axis=0)
        return odds

    def descend(self, hidden: Floats, given: Ints, tokens: Ints, rate: float) -> Floats:
        """One step towards the real `tokens`. Returns the gradient of `hidden`."""
        error = self.probabilities(hidden, given)
        error[tokens, np.arange(len(tokens))] -= 1
        error /= len(tokens)
        by_feature = self._features.T @ error
        gradient = by_feature.T @ self._readout.values
        self._readout.descend(by_feature @ hidden, rate)
        self._bias.descend(error.sum(axis=1, keepdims=True), rate)
        if len(self._history):
            by_pointer = np.append(error, np.zeros(len(tokens), np.float32))[self._targets]
            gradient += by_pointer.T @ self._pointing.values
            self._pointing.descend(by_pointer @ hidden, rate)
            self._pointing_bias.descend(by_pointer.sum(axis=1, keepdims=True), rate)
        return gradient

    def _point(self, history: Ints) -> Ints:
        """Each pointer's place in the flat logits: the earlier tokens, the distinct ones, and near ones."""
        seen = ((history[:, None] == history) & self._earlier).any(axis=1)
        distinct = np.where(seen, len(self._features), history)
        tokens = np.vstack([history, distinct, self._near[:, history[0]]]).astype(np.int64)
        return np.asarray(tokens * history.shape[1] + np.arange(history.shape[1]))


def _near_tokens(field: Field) -> Ints:
    """Moves × previous tokens: the token that each move reaches, or the one for "absent"."""
    moves = np.r_[-REACH:0, 1 : REACH + 1] if field.ordered > 3 else np.arange(0)
    previous = np.arange(field.size + 1)
    reached = previous + moves[:, None]
    return np.where(
        (previous < field.ordered) & (reached >= 0) & (reached < field.ordered), reached, field.size
    )


def _moves(field: Field) -> Ints:
    """Tokens × previous tokens: how far the field has moved. Unordered tokens only stay or change."""
    tokens, previous = np.arange(field.size + 1)[:, None], np.arange(field.size + 1)
    ordered = np.maximum(tokens, previous) < field.ordered
    others = np.where(
        previous == field.size, 2 * REACH + 2, np.where(tokens == previous, REACH, 2 * REACH + 1)
    )
    return np.where(ordered, (tokens - previous).clip(-REACH, REACH) + REACH, others)


def _features(field: Field) -> Floats:
    """Tokens × features. Ordered tokens share overlapping bumps, so that each learns from its neighbours."""
    own = np.eye(field.size, dtype=np.float32)
    if field.ordered <= 3:
        return own
    bumps = min(BUMPS, field.ordered // 2)
    gaps = np.linspace(0, bumps - 1, field.ordered)[:, None] - np.arange(bumps)
    shared = np.zeros((field.size, bumps), np.float32)
    shared[: field.ordered] = np.exp(-np.minimum(gaps**2, 20))
    own[: field.ordered] *= 0.5
    return np.hstack([own, shared])


class Network:
    def __init__(self, examples: Examples, size: Size, rng: np.random.Generator) -> None:
        tokens, fields, given = examples.tokens, examples.fields, examples.given
        self._given, self._fixed = given, examples.earlier(0)
        # Per field to draw, where its tokens in the earlier events are.
        self._history = np.arange(self._fixed, given).reshape(examples.history, examples.drawn).T
        self._moves = [_moves(field) for field in fields[given:]] if examples.history else []
        context = zip(self._context_tokens(tokens), self._context_fields(fields), strict=True)
        self._context = [InputLayer(np.atleast_2d(own)[0], field, size, rng) for own, field in context]
        self._inputs = [
            [
                InputLayer(*each, size, rng)
                for each in zip(self._own_tokens(at, own, tokens), (field, MOVE), strict=False)
            ]
            for at, (own, field) in enumerate(zip(tokens[given:], fields[given:], strict=True))
        ]
        self._outputs = [OutputLayer(examples, at, own[0], size) for at, own in enumerate(self._inputs)]
        self._bias = Weights(np.zeros(size.units))

    def step(self, batch: Ints, rate: float) -> None:
        """One step down the batch's mean negative log-likelihood."""
        context = _read(self._context, self._context_tokens(batch))
        total, hidden, reads = self._start(context, batch.shape[1]), [], []
        for field, tokens in enumerate(batch[self._given :]):
            hidden.append(np.maximum(total, 0))
            reads.append(_read(self._inputs[field], self._own_tokens(field, tokens, batch)))
            for layer, read in reads[-1]:
                total += layer.embed(read)
        # Going backwards, `gradient` sums those of the later fields.
        gradient = np.zeros_like(total)
        for field, output in reversed(list(enumerate(self._outputs))):
            for layer, read in reads.pop():
                layer.descend(read, gradient, rate)
            active, tokens = hidden.pop(), batch[self._given + field]
            gradient += output.descend(active, batch, tokens, rate) * (active > 0)
        for layer, read in context:
            layer.descend(read, gradient, rate)
        self._bias.descend(gradient.sum(axis=0), rate)

    def draw(self, given: Ints, choose: Choose) -> None:
        total = self._start(_read(self._context, self._context_tokens(given)), given.shape[1])
        for field, output in enumerate(self._outputs):
            tokens = choose(field, output.probabilities(np.maximum(total, 0), given))
            for layer, read in _read(self._inputs[field], self._own_tokens(field, tokens, given)):
                total += layer.embed(read)

    def _start(self, context: list[tuple[InputLayer, Floats]], rows: int) -> Floats:
        total = np.tile(self._bias.values, (rows, 1))
        for layer, read in context:
            total += layer.embed(read)
        return total

    def _context_tokens(self, given: Ints) -> Iterator[Ints]:
        """Of each field's history: the previous token, all tokens, the last move, and how many differ."""
        yield from given[: self._fixed]
        for moves, history in zip(self._moves, given[self._history], strict=False):
            differing = (np.diff(np.sort(history, axis=0), axis=0) > 0).sum(axis=0)
            yield from (history[0], history, moves[history[0], history[1]], differing)

    def _context_fields(self, fields: list[Field]) -> Iterator[Field]:
        yield from fields[: self._fixed]
        for at in self._history if self._moves else ():
            yield from (fields[at[0]], fields[at[0]], MOVE, Field(len(at), len(at)))

    def _own_tokens(self, field: int, tokens: Ints, given: Ints) -> Iterator[Ints]:
        """What later fields learn of a field: its token and, in a sequence, how that has moved."""
        yield tokens
        if self._moves:
            yield self._moves[field][tokens, given[self._history[field, 0]]]


def _read(layers: list[InputLayer], tokens: Iterable[Ints]) -> list[tuple[InputLayer, Floats]]:
    return [(layer, layer.read(own)) for layer, own in zip(layers, tokens, strict=True)]
