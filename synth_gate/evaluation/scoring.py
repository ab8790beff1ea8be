"""Scores: weighted means of points, capped by decisive metrics."""

from msgspec.structs import replace

from synth_gate.metrics import DEFINITIONS
from synth_gate.metrics.definition import plain
from synth_gate.model.bands import ScoreBand, score_band
from synth_gate.model.evaluation import Metric, Score, Sentence

LABELS = {
    "privacy": "Privacy",
    "quality": "Quality",
    "utility": "Utility",
    "referential_integrity": "Referential integrity",
}
UNMEASURED = Sentence(
    "Not measured: the real data cannot support it.", "Sin medir: los datos reales no lo permiten."
)
SENTENCES: dict[str, dict[ScoreBand, Sentence]] = {
    "privacy": {
        "excellent": Sentence(
            "These attacks found no real row in the synthetic data.",
            "Estos ataques no hallaron ninguna fila real en los datos sintéticos.",
        ),
        "fair": Sentence(
            "No leak was shown, but synthetic rows lie nearer to real ones than fresh data would.",
            "No se demostró ninguna fuga, pero las filas sintéticas quedan más cerca de las reales de lo normal.",
        ),
        "poor": Sentence(
            "The synthetic data gives away some real rows or values.",
            "Los datos sintéticos revelan algunas filas o valores reales.",
        ),
        "critical": Sentence(
            "The synthetic data exposes real rows or values.",
            "Los datos sintéticos exponen filas o valores reales.",
        ),
    },
    "quality": {
        "excellent": Sentence(
            "Columns and their relationships closely follow the real data.",
            "Las columnas y sus relaciones siguen de cerca los datos reales.",
        ),
        "fair": Sentence(
            "The broad shape is right, with visible differences.",
            "La forma general es correcta, con diferencias visibles.",
        ),
        "poor": Sentence(
            "Some columns or relationships differ enough to mislead an analysis.",
            "Algunas columnas o relaciones difieren lo bastante para falsear un análisis.",
        ),
        "critical": Sentence(
            "Columns or relationships of the real data are lost.",
            "Se han perdido columnas o relaciones de los datos reales.",
        ),
    },
    "utility": {
        "excellent": Sentence(
            "A model trained on the synthetic data works nearly as well as one trained on real data.",
            "Un modelo entrenado con los datos sintéticos rinde casi como uno entrenado con datos reales.",
        ),
        "fair": Sentence(
            "A model trained on the synthetic data keeps most of its skill.",
            "Un modelo entrenado con los datos sintéticos conserva la mayor parte de su capacidad.",
        ),
        "poor": Sentence(
            "A model trained on the synthetic data loses about half of its skill.",
            "Un modelo entrenado con los datos sintéticos pierde cerca de la mitad de su capacidad.",
        ),
        "critical": Sentence(
            "A model trained on the synthetic data is of little use on real rows.",
            "Un modelo entrenado con los datos sintéticos sirve de poco con filas reales.",
        ),
    },
    "referential_integrity": {
        "excellent": Sentence(
            "Every key finds its parent, and families have their real shape.",
            "Cada clave encuentra su fila padre y las familias tienen su forma real.",
        ),
        "fair": Sentence(
            "The keys hold, but families differ visibly from the real ones.",
            "Las claves son válidas, pero las familias difieren visiblemente de las reales.",
        ),
        "poor": Sentence(
            "Joining the tables would lose rows or mislead an analysis.",
            "Unir las tablas perdería filas o falsearía un análisis.",
        ),
        "critical": Sentence(
            "The links between the tables are broken.", "Los vínculos entre las tablas están rotos."
        ),
    },
}
REPLAYED = Sentence(
    "No whole real row was found, but rare real values are repeated.",
    "No se halló ninguna fila real completa, pero se repiten valores reales poco frecuentes.",
)


def with_weights(metrics: list[Metric]) -> list[Metric]:
    """Give each metric its share of its score. One that is not applicable leaves its share to the rest."""
    weights = [DEFINITIONS[metric.key].weight if metric.points is not None else 0.0 for metric in metrics]
    totals = dict.fromkeys(LABELS, 0.0)
    for metric, weight in zip(metrics, weights, strict=True):
        totals[metric.group] += weight
    return [
        replace(metric, weight=weight and weight / totals[metric.group])
        for metric, weight in zip(metrics, weights, strict=True)
    ]


def capping(metrics: list[Metric], score: str) -> list[Metric]:
    """The decisive metrics that cap `score`, fewest points first."""
    found = [m for m in metrics if m.group == score and DEFINITIONS[m.key].is_capping(m)]
    return sorted(found, key=lambda metric: metric.points or 0.0)


def score_of(key: str, metrics: list[Metric], caps: list[Metric], blocked: bool = False) -> Score:
    """The mean of `metrics`, capped by any of `caps`: the same metrics, or for a summary those of each table.

    `blocked` keeps the sentence of a good privacy score from saying that nothing was found.
    """
    counted = [metric for metric in metrics if metric.group == key and metric.weight]
    if not counted:
        return Score(key=key, label=LABELS[key], value=None, band=None, text=UNMEASURED)
    mean = plain(sum(metric.weight * (metric.points or 0.0) for metric in counted))
    cap = next((metric for metric in capping(caps, key) if (metric.points or 0.0) < mean), None)
    value = (cap.points or 0.0) if cap else mean
    band = score_band(value)
    text = REPLAYED if key == "privacy" and blocked and value > 60 else SENTENCES[key][band]
    return Score(
        key=key,
        label=LABELS[key],
        value=value,
        band=band,
        text=text,
        uncapped=mean,
        capped_by=cap.key if cap else None,
        capped_in=cap.table if cap else None,
    )
