"""The recurrent network itself. Only a fit or a prediction imports this module, and with it PyTorch."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn

from autoens_torch.tokens import BUCKETS, PADDING, batches_by_length

CELLS = {"gru": nn.GRU, "lstm": nn.LSTM, "elman": nn.RNN}
PREDICTION_BATCH = 256


@contextmanager
def isolated(seed: int, threads: int) -> Iterator[None]:
    """Set PyTorch's global seed and thread count, and give the caller's back afterwards."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(before)


class Network(nn.Module):
    """Embeds the tokens, reads them in order, and scores the strongest value that each unit reached."""

    def __init__(self, cell: str, width: int, window: int, dropout: float, outputs: int) -> None:
        super().__init__()
        self.window = window
        self.embedding = nn.Embedding(BUCKETS, width)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.dropout = nn.Dropout(dropout)
        self.cell = CELLS[cell](width, width, batch_first=True)
        self.head = nn.Linear(width, outputs)

    def forward(self, tokens: np.ndarray) -> torch.Tensor:
        longest = int((tokens != PADDING).sum(axis=1).max())
        ids, state, peaks = torch.from_numpy(tokens[:, :longest]), None, []
        for window in ids.split(self.window, dim=1):
            read, state = self.cell(self.dropout(self.embedding(window)), state)
            peaks.append(read.masked_fill((window == PADDING)[..., None], -1).amax(dim=1))
            # Truncation: the state goes on to the next window, and its gradient does not come back.
            state = tuple(part.detach() for part in state) if isinstance(state, tuple) else state.detach()
        return self.head(self.dropout(torch.stack(peaks).amax(dim=0)))

    def learn(
        self, optimiser: torch.optim.Optimizer, tokens: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> None:
        """Take one step on one batch."""
        self.train()
        scores, truth = self(tokens), torch.from_numpy(y)
        if self.head.out_features == 1:
            losses = (scores[:, 0] - truth.float()).square()
        else:
            losses = nn.functional.cross_entropy(scores, truth.long(), reduction="none")
        optimiser.zero_grad()
        (losses * torch.from_numpy(weights).float()).mean().backward()
        nn.utils.clip_grad_norm_(self.parameters(), 1.0)
        optimiser.step()

    @torch.no_grad()
    def scores(self, tokens: np.ndarray) -> np.ndarray:
        self.eval()
        scores = np.empty((len(tokens), self.head.out_features))
        for batch in batches_by_length(tokens, PREDICTION_BATCH, np.arange(len(tokens))):
            scores[batch] = self(tokens[batch]).numpy()
        return scores

    def snapshot(self) -> np.ndarray:
        return nn.utils.parameters_to_vector(self.parameters()).detach().numpy()

    def restore(self, snapshot: np.ndarray) -> None:
        nn.utils.vector_to_parameters(torch.tensor(snapshot), self.parameters())
