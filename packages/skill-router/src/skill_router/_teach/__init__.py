"""Where examples come from: `labelled` rows, the user's `history`, or a model (`written`)."""
