"""nltk's IBMModel1: word translation, on six source words and five target words."""

import numpy as np
from nltk.translate import AlignedSent, IBMModel1

SOURCE, TARGET = [None, *"abcdef"], list("vwxyz")  # None is the empty word, in every sentence


class Translation:
    def __init__(self, has_repeats):
        self.has_repeats = has_repeats
        self.constraints = {"table": "simplex"}  # of a target word, given a source word

    def dataset(self):
        """The numbers of the words in 30 pairs of sentences."""
        rng = np.random.default_rng(0)
        source = [rng.choice(range(1, len(SOURCE)), 2, replace=False) for _ in range(30)]
        target = [rng.choice(len(TARGET), 3, replace=self.has_repeats) for _ in range(30)]
        return {"source": np.array(source), "target": np.array(target)}

    def start(self, rng, data):
        return {"table": rng.dirichlet(np.full(len(TARGET), 3), len(SOURCE))}

    def objective(self, p, data):
        """The library has no likelihood, so this is Model 1's, without its constant."""
        chances = p["table"][0] + p["table"][data["source"]].sum(axis=1)
        return -np.log(np.take_along_axis(chances, data["target"], axis=1)).sum()

    def step(self, p, data):
        corpus = [
            AlignedSent([TARGET[t] for t in target], [SOURCE[s] for s in source])
            for source, target in zip(data["source"], data["target"], strict=True)
        ]
        table = {t: dict(zip(SOURCE, p["table"][:, i], strict=True)) for i, t in enumerate(TARGET)}
        table = IBMModel1(corpus, 1, {"translation_table": table}).translation_table
        return {"table": np.array([[table[t][s] for t in TARGET] for s in SOURCE])}


distinct = Translation(has_repeats=False)  # passes
repeated = Translation(has_repeats=True)  # fails: a repeated target word counts once
