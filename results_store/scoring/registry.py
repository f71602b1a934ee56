"""The metrics, by the name that a grid gives them."""

from results_store.scoring.bleu import Bleu
from results_store.scoring.chrf import Chrf
from results_store.scoring.metric import Metric
from results_store.scoring.ter import Ter

METRIC_BY_NAME: dict[str, Metric] = {
    "bleu": Bleu(),
    "chrf": Chrf(),
    "chrf++": Chrf(word_order=2),
    "ter": Ter(),
}
METRICS = tuple(METRIC_BY_NAME)
