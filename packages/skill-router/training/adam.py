"""Gradient descent by Adam, for the word vectors and the ranker's weights alike."""

import numpy as np


def descend(parts, gradients_of, batches, rate):
    """Change the arrays in `parts` in place, a step for each batch, ever more slowly."""
    means, squares = [part * 0 for part in parts], [part * 0 for part in parts]
    for step, batch in enumerate(batches, 1):
        size = rate * (1 - step / len(batches)) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        moments = zip(parts, gradients_of(batch), means, squares, strict=True)
        for part, gradient, mean, square in moments:
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            part -= size * mean / (np.sqrt(square) + 1e-6)


def batches_of(count, size, epochs, draw):
    """The numbers below `count`, shuffled anew for each epoch."""
    order = np.hstack([draw.permutation(count) for _ in range(epochs)])
    return np.array_split(order, len(order) // size)
