"""A recurrent net learns to spot spam, epoch by epoch. It needs the `torch` extra.

The table is Almeida and Gómez Hidalgo's SMS Spam Collection (2011), published in the UCI Machine
Learning Repository. It needs the columns `type` (ham or spam) and `text`.
"""

import numpy as np
from common import as_rows, command_line, fit_once, read_table, score, split

EPOCHS = 5


def main() -> None:
    table = read_table(command_line(__doc__).parse_args().table)
    rows = as_rows(table[["text"]], table["type"], classes=True, text=True)
    train, test = map(rows.take, split(len(rows), seed=0))
    net, epochs = fit_once(f"rnn(epochs={EPOCHS})", train), range(1, EPOCHS + 1)

    def show(title: object, on_train: np.ndarray, on_test: np.ndarray) -> None:
        losses = f"{score('log_loss', train, on_train):13.4f}  {score('log_loss', test, on_test):9.4f}"
        print(f"{title:>5}  {losses}  {score('accuracy', test, on_test):13.1%}")

    print("epoch  training loss  test loss  test accuracy")
    prior = train.targets().mean(axis=0)
    show("prior", np.tile(prior, (len(train), 1)), np.tile(prior, (len(test), 1)))
    for line in zip(
        epochs, net.predict_stages(train.X, epochs), net.predict_stages(test.X, epochs), strict=True
    ):
        show(*line)


if __name__ == "__main__":
    main()
