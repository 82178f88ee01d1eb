"""The ranker's net in torch: fit it, and hand it over as the router's own `Weights`."""

import math
from collections import Counter

import torch
from torch import nn

from skill_router._ranker.lanes import ONE
from skill_router._ranker.lexicon import look_up
from skill_router._ranker.net import Weights
from skill_router._ranker.shortlist import CONTENDERS
from skill_router._ranker.text import FUNCTION_WORDS, stem

UNITS = 16  # in each layer of each voter
COMMON_WORDS, WORD_PENALTY = 200, 1e-3
EPOCHS, BATCH, RATE, DECAY = 8, 320, 0.012, 0.1


class Network(nn.Module):
    """The voters side by side. They share no weight and no loss, only the batches."""

    def __init__(self, term, match, overall, words, voters):
        super().__init__()
        inputs = 2 * UNITS + overall + 1
        self.term = nn.Linear(term, voters * UNITS)
        self.match = nn.Linear(match, voters * UNITS, bias=False)
        self.units = nn.Parameter(torch.randn(voters, UNITS, inputs) / math.sqrt(3 * inputs))
        self.output = nn.Parameter(torch.randn(voters, UNITS) / math.sqrt(3 * UNITS))
        self.direct = nn.Linear(overall, voters)
        self.words = nn.Parameter(torch.zeros(words))

    def forward(self, terms, matches, owner, overall, said):
        """Logits by case, contender and voter. `owner` is each term's case."""
        units = (self.term(terms)[:, None] + self.match(matches)).relu()
        sums = torch.zeros(len(overall), *units.shape[1:]).index_add(0, owner, units)
        sums = sums.unflatten(-1, (-1, UNITS))
        means = sums / owner.bincount()[:, None, None, None]
        shared = nn.functional.pad(overall, (0, 1), value=1)[:, :, None].expand(*sums.shape[:3], -1)
        inputs = torch.cat([sums.log1p(), means, shared], -1)
        hidden = torch.einsum("bcvi,vui->bcvu", inputs, self.units).relu()
        prior = (said @ self.words)[:, None, None]
        return (hidden * self.output).sum(-1) + self.direct(overall) + prior

    def weights(self, words):
        """As one wide net, in which a voter's second layer sees only its own first."""
        sums, means, shared = self.units.transpose(1, 2).tensor_split([UNITS, 2 * UNITS], 1)
        pooled = [torch.block_diag(*sums), torch.block_diag(*means), torch.hstack([*shared])]
        return Weights(
            by_term=_fixed(torch.vstack([self.term.weight.T, self.term.bias])),
            by_match=_fixed(self.match.weight.T),
            by_pooled=_fixed(torch.vstack(pooled)),
            output=_plain(self.output.flatten() / len(self.output)),
            direct=_plain(torch.vstack([self.direct.weight.T, self.direct.bias]).mean(1)),
            by_word=dict(zip(words, _plain(self.words), strict=True)),
            shift=0,
        )


def fit(cases, weigh, voters):
    """`weigh` says how much a case counts."""
    cases = [case for case in cases if case.evidence]
    words = _common_words({case.row.text: case.evidence.words for case in cases}.values())
    terms = torch.tensor([term for case in cases for term in case.evidence.terms])
    matches = torch.tensor(
        [row for case in cases for row in zip(*_padded(case.evidence.matches), strict=True)]
    ).float()
    overall = torch.tensor([_padded(case.evidence.overall) for case in cases])
    said = torch.tensor([[word in case.evidence.words for word in words] for case in cases]).float()
    counts = torch.tensor([len(case.evidence.terms) for case in cases])
    starts = counts.cumsum(0) - counts
    # After the contenders comes one more choice: none of them.
    there = torch.tensor([[n < len(c.contenders) for n in range(CONTENDERS)] + [1] for c in cases])
    right = torch.tensor([_right(case) for case in cases])
    weights = torch.tensor([weigh(case) for case in cases])

    torch.manual_seed(0)
    network = Network(terms.shape[-1], matches.shape[-1], overall.shape[-1], len(words), voters)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=DECAY)
    steps = EPOCHS * math.ceil(len(cases) / BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(cases)).split(BATCH):
            owner = torch.repeat_interleave(counts[batch])
            shift = starts[batch] - (counts[batch].cumsum(0) - counts[batch])
            picked = torch.arange(len(owner)) + shift[owner]
            logits = network(terms[picked], matches[picked], owner, overall[batch], said[batch])
            logits = nn.functional.pad(logits, (0, 0, 0, 1))
            chances = logits.masked_fill(there[batch, :, None] == 0, -1e4).log_softmax(1)
            losses = -chances.masked_fill(~right[batch, :, None], -1e4).logsumexp(1)
            loss = (
                losses.mean(1) * weights[batch]
            ).mean() + WORD_PENALTY * network.words.square().sum()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return network.weights(words)


def _common_words(prompts):
    """Only everyday English, so that no product's name gets a weight."""
    counts = Counter(word for words in prompts for word in sorted(words))
    plain = [
        word
        for word, _ in counts.most_common()
        if word in FUNCTION_WORDS or look_up(stem(word)).in_english > 0.5
    ]
    return sorted(plain[:COMMON_WORDS])


def _padded(by_contender):
    return [*by_contender, *[by_contender[0]] * (CONTENDERS - len(by_contender))]


def _right(case):
    right = [name in case.right for name in case.contenders]
    return [*right, *[False] * (CONTENDERS - len(right)), not any(right)]


def _plain(tensor):
    return tensor.detach().double().round(decimals=4).tolist()


def _fixed(tensor):
    return (tensor.detach() * ONE).round().int().tolist()
