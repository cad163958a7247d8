"""The chance that a statement holds. Each is judged alone: no other statement of its batch has a say."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from taxo_platform.domain.lots import in_lots
from taxo_platform.domain.statements import IS_A, Statement
from taxo_platform.models.prompts import LanguageModel
from taxo_platform.progress import Progress
from taxo_platform.tasks.pairs import pair_features, with_none
from taxo_platform.tasks.placement.weights import shipped_ranker
from taxo_platform.tasks.statements import asking
from taxo_platform.tasks.statements.ends import Ends, Subject
from taxo_platform.tasks.statements.precedents import Precedents

# Learning takes the cube of this in time.
MAX_EXAMPLES = 3000
_FEWEST_OF_EACH = 5
_FOLDS = 3
_PER_BLOCK = 1000
# With this many examples, what they teach counts as much as what is known without any.
_EVEN_AT = 20
_LANGUAGE_MODEL_WEIGHT = 0.7


def can_teach(examples: Mapping[Statement, bool]) -> bool:
    true = sum(examples.values())
    return min(true, len(examples) - true) >= _FEWEST_OF_EACH


class Judge:
    def __init__(
        self, subject: Subject, examples: Mapping[Statement, bool], model: LanguageModel | None, seed: int
    ) -> None:
        self._subject, self._model, self._seed = subject, model, seed
        self._taught = {statement.relation for statement in examples}
        self._trust = len(examples) / (len(examples) + _EVEN_AT)
        self._precedents: Precedents | None = None
        # Each example's chance as all other examples see it, and as those see it that are not of its family.
        self.left_out: dict[Statement, float] = {}
        self.as_strangers: dict[Statement, float] = {}
        if not can_teach(examples):
            return
        holds = np.array(list(examples.values()), bool)
        ends = Ends.of(list(examples), subject)
        self._precedents = Precedents(ends, holds)
        own, untaught, _ = self._alone(list(examples), ends)
        views = (self._precedents.without_itself, self._precedents.without_kin)
        features, chances = np.stack([np.column_stack([own, view]) for view in views]), np.empty((2, len(holds)))
        for rest, fold in StratifiedKFold(_FOLDS, shuffle=True, random_state=seed).split(own, holds):
            self._fit(features[:, rest], holds[rest])
            chances[:, fold] = [self._weighed(view[fold], untaught[fold], self._trust) for view in features]
        self._fit(features, holds)
        self.left_out, self.as_strangers = (dict(zip(examples, row, strict=True)) for row in chances.round(4).tolist())

    def chances(self, statements: Sequence[Statement]) -> list[float | None]:
        """None where the language model's answer cannot be read."""
        found: list[float | None] = []
        progress = Progress("Judging statements", len(statements))
        for block in in_lots(statements, _PER_BLOCK):
            ends = Ends.of(block, self._subject)
            own, untaught, unread = self._alone(block, ends)
            chances = special.expit(untaught)
            if self._precedents:
                # A relation with no examples has only those of like relations to go by.
                trust = np.array([self._trust / (1 if s.relation in self._taught else 2) for s in block])
                chances = self._weighed(np.column_stack([own, self._precedents.features(ends)]), untaught, trust)
            found += [None if lost else round(chance, 4) for chance, lost in zip(chances.tolist(), unread, strict=True)]
            progress.advance(len(block))
        return found

    def _alone(self, statements: Sequence[Statement], ends: Ends) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Features that need no examples, the log-odds that they give, and which answers were unreadable."""
        features = pair_features(ends.texts, ends.heads[:, None], ends.texts, ends.tails[:, None])
        scores = shipped_ranker("is_a").scores(with_none(features))
        shipped = (scores[:, 0] - scores[:, 1]) * (ends.relations == IS_A)
        asked = (
            asking.directed_odds(self._model, self._subject, statements) if self._model else np.zeros(len(statements))
        )
        heard = np.nan_to_num(asked)
        own = np.column_stack([*features.values(), shipped, heard])
        return own, shipped + _LANGUAGE_MODEL_WEIGHT * heard, np.isnan(asked)

    def _fit(self, views: np.ndarray, holds: np.ndarray) -> None:
        linear = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=300))
        trees = ExtraTreesClassifier(100, min_samples_leaf=2, max_features=0.3, random_state=self._seed)
        self._members = [member.fit(np.concatenate(views), np.tile(holds, len(views))) for member in (linear, trees)]

    def _weighed(self, features: np.ndarray, untaught: np.ndarray, trust: float | np.ndarray) -> np.ndarray:
        taught = np.mean([member.predict_proba(features)[:, 1] for member in self._members], axis=0)
        return special.expit(trust * special.logit(taught.clip(1e-3, 1 - 1e-3)) + (1 - trust) * untaught)
