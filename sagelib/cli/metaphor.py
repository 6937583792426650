"""Metaphor detection, as the commands see it."""

from sagelib.cli.tasks import Task
from sagelib.metaphor import PROBABILITIES
from sagelib.metaphor.detector import Detector
from sagelib.metaphor.scores import score
from sagelib.metaphor.train import prepare

TASK = Task(
    answer="label",
    prepare=prepare,
    load=Detector.load,
    evaluate=lambda _, rows: score(rows["label"], rows["predicted"]),
    caution=Detector.caution,
    main_score="macro_f1",
    stored=lambda rows: rows[PROBABILITIES].set_axis(rows.get("id", range(len(rows)))).reset_index(names="id"),
)
