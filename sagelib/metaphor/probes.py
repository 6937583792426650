"""Running a detector's own `forward` on many trees of the same sentences, and watching what its branches give."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import torch
from torch import Tensor, nn

from sagelib.errors import UserError
from sagelib.metaphor.detector import Detector, Example
from sagelib.syntax.graph import Graph


class Batch:
    """Some examples, encoded once for the model and once for any partner."""

    def __init__(self, examples: list[Example], states: dict[Detector, list[Tensor]]) -> None:
        self.examples, self._states = examples, states
        self._x_sem: dict[Detector, Tensor] = {}

    @classmethod
    @torch.no_grad()
    def encoded(cls, model: Detector, examples: list[Example]) -> "Batch":
        members, lengths = filter(None, [model, model.partner]), [len(example.tokens) for example in examples]
        return cls(examples, {member: list(member.encode(examples).split(lengths)) for member in members})

    def repeated(self, times: int) -> "Batch":
        return Batch(self.examples * times, {member: states * times for member, states in self._states.items()})

    @torch.no_grad()
    def logits(self, graphs: Sequence[Graph | None] | None = None) -> Tensor:
        """[sentences, 3], with these graphs or their own. For two models, the log of their mean probabilities."""
        results, graphs = [], graphs or [example.graph for example in self.examples]
        for member, states in self._states.items():
            rows = zip(self.examples, graphs, states, strict=True)
            with self._reusing_x_sem(member):
                results.append(member([e._replace(graph=e.graph and graph, states=E) for e, graph, E in rows]).cpu())
        return results[0] if len(results) == 1 else torch.stack(results).softmax(-1).mean(0).log()

    @contextmanager
    def _reusing_x_sem(self, model: Detector) -> Iterator[None]:
        """The semantic branch is most of the work. Where its input is the encoder's output, it runs only once."""
        semantic, inputs = getattr(model.sage, "semantic", None), list[Any]()
        if not isinstance(semantic, nn.Module) or "forward" in vars(semantic):
            yield
            return
        forward = semantic.forward

        def once(*arguments: Any, **named: Any) -> Any:
            E, sentences, version = inputs
            if named or list(map(id, arguments)) != [id(E), id(sentences)] or E._version != version:
                return forward(*arguments, **named)
            if model not in self._x_sem:
                self._x_sem[model] = forward(*arguments)
            return copy.deepcopy(self._x_sem[model])

        with model.sage.register_forward_pre_hook(lambda _, given: inputs.extend([*given[:2], given[0]._version])):
            vars(semantic)["forward"] = once
            try:
                yield
            finally:
                del vars(semantic)["forward"]


@torch.no_grad()
def branch_terms(model: Detector, run: Callable[[], Tensor]) -> dict[str, Tensor]:
    """What each branch and the bias add to the logits that `run` gives, if those are equation (8) of the branches."""
    if model.partner:
        raise UserError("this model averages two, so its margin is not a sum of a term for each branch")
    outputs: dict[str, Any] = {}
    with ExitStack() as hooks:
        for name, layer in model.sage.named_children():
            if name in ("semantic", "syntax"):
                hooks.enter_context(layer.register_forward_hook(lambda *call, key=name: outputs.update({key: call[2]})))
        logits = run()
    with suppress(AttributeError, IndexError, RuntimeError):  # the layers or their shapes are not those of (8)
        linear, nothing = model.sage.classify, torch.zeros(len(logits), 0)
        x_sem, x_syn = (outputs.get(name, nothing).cpu() for name in ("semantic", "syntax"))
        W_sem, W_syn = linear.weight.cpu().T.split([x_sem.shape[1], x_syn.shape[1]])
        terms = {"semantic": x_sem @ W_sem, "syntax": x_syn @ W_syn, "bias": linear.bias.cpu().expand_as(logits)}
        if torch.allclose(torch.stack(list(terms.values())).sum(0), logits, atol=1e-4):
            return terms
    raise UserError("this model's forward is not equation (8), so its margin is not a sum of a term for each branch")
